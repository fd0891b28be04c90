package inlay.proxy.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/**
 * One mapping of the settings. Keys match in any letter case, and a key with no value counts as
 * left out. A reader is a function that throws IllegalArgumentException with "expected ...", which
 * becomes a {@link BadSettings} that names the file, line and key.
 */
public final class Section {
  private static final Pattern SECRET = Pattern.compile("(?i)token|redis$|headers\\.|://[^/]*@");

  /** Keys whose value often starts with #, which YAML takes for a comment. */
  private static final Set<String> QUOTE_HASH = Set.of("selector", "extract");

  private final YamlFile file;
  private final String prefix;
  private final @Nullable Node node;
  private final Map<String, NodeTuple> entries = new LinkedHashMap<>();

  Section(YamlFile file, String path, @Nullable Node node) {
    this.file = file;
    this.prefix = path.isEmpty() ? "" : path + ".";
    this.node = node;
    if (node instanceof MappingNode mapping) {
      for (NodeTuple entry : mapping.getValue()) {
        String key =
            entry.getKeyNode() instanceof ScalarNode text
                ? text.getValue().strip().toLowerCase(Locale.ROOT)
                : "?";
        if (entries.put(key, entry) != null) {
          throw problem(entry.getKeyNode(), prefix + key, "given twice; keep one");
        }
      }
    } else if (node != null && !isBlank(node)) {
      throw problem(
          node,
          path.isEmpty() ? "the settings" : path,
          "expected keys with values, as in \"key: value\"");
    }
  }

  /** Refuses any other key. Call it first, so that a typo is reported as one. */
  public Section only(String... known) {
    entries.forEach(
        (key, entry) -> {
          if (!List.of(known).contains(key)) {
            // The manual names keys by their path, and people copy that.
            String[] path = key.split("\\.", 2);
            throw problem(
                entry.getKeyNode(),
                prefix + key,
                path.length == 2 && List.of(known).contains(path[0])
                    ? printable("write it nested, as " + path[0] + ": { " + path[1] + ": ... }")
                    : "unknown key; expected one of " + String.join(", ", known));
          }
        });
    return this;
  }

  /** The keys given, in the file's order. */
  public List<String> keys() {
    return List.copyOf(entries.keySet());
  }

  public boolean has(String key) {
    return file.overrides().containsKey(prefix + key) || valueOf(key) != null;
  }

  public Section section(String key) {
    return new Section(file, prefix + key, valueOf(key));
  }

  /**
   * This mapping, with those of {@code keys} that it lacks taken from {@code parent}. A key may be
   * a path, such as {@code pages.ttl}.
   */
  public Section inheriting(Section parent, List<String> keys) {
    Section merged = this;
    for (String key : keys) {
      merged = merged.inherit(parent, key);
    }
    return merged;
  }

  private Section inherit(Section parent, String key) {
    String[] path = key.split("\\.", 2);
    NodeTuple theirs = parent.entries.get(path[0]);
    if (theirs == null || (path.length == 1 && has(key))) {
      return this;
    }
    Node value =
        path.length == 1
            ? theirs.getValueNode()
            : section(path[0]).inherit(parent.section(path[0]), path[1]).node;
    if (value == null) {
      return this;
    }
    Map<String, NodeTuple> all = new LinkedHashMap<>(entries);
    all.put(path[0], new NodeTuple(entries.getOrDefault(path[0], theirs).getKeyNode(), value));
    Optional<Mark> start = Optional.ofNullable(node).flatMap(Node::getStartMark);
    return new Section(
        file,
        prefix.replaceFirst("\\.$", ""),
        new MappingNode(Tag.MAP, true, List.copyOf(all.values()), FlowStyle.AUTO, start, start));
  }

  /** A list of mappings; a single mapping counts as a list of one. */
  public List<Section> sections(String key) {
    return items(key).stream().map(item -> new Section(file, prefix + key, item)).toList();
  }

  public <T> Optional<T> optional(String key, Function<String, T> reader) {
    String override = file.overrides().get(prefix + key);
    if (override != null) {
      return read(null, key, override, reader);
    }
    if (entries.containsKey(key) && valueOf(key) == null && QUOTE_HASH.contains(key)) {
      throw problem(key, "has no value; put a value that starts with # in quotes");
    }
    return Optional.ofNullable(valueOf(key))
        .flatMap(value -> read(value, key, scalar(value, key), reader));
  }

  public <T> T required(String key, Function<String, T> reader, String example) {
    return optional(key, reader)
        .orElseThrow(() -> problem(key, "missing; expected a value such as " + example));
  }

  /** A list; a single value counts as a list of one. */
  public <T> List<T> list(String key, Function<String, T> reader) {
    if (file.overrides().containsKey(prefix + key)) {
      return optional(key, reader).stream().toList();
    }
    return items(key).stream()
        .flatMap(item -> read(item, key, scalar(item, key), reader).stream())
        .toList();
  }

  public String text(String key, String otherwise) {
    return optional(key, text -> text).orElse(otherwise);
  }

  public boolean flag(String key, boolean otherwise) {
    return optional(key, Units::flag).orElse(otherwise);
  }

  public int number(String key, int otherwise, int least, int most) {
    String expected = "a whole number from " + least + " to " + most;
    return optional(
            key,
            Units.matching("-?\\d{1,18}", expected)
                .andThen(text -> within(Long.valueOf(text), (long) least, (long) most, expected)))
        .map(Long::intValue)
        .orElse(otherwise);
  }

  /** The default and the bounds are written as in the file. */
  public Duration duration(String key, String otherwise, String least, String most) {
    return bounded(key, Units::duration, otherwise, least, most);
  }

  /** The default and the bounds are written as in the file. */
  public long size(String key, String otherwise, String least, String most) {
    return bounded(key, Units::size, otherwise, least, most);
  }

  /** Relative to the settings file or, after {@code ~/}, to the home directory. */
  public Optional<Path> path(String key) {
    return optional(key, text -> file.directory().resolve(file.expandHome(text)).normalize());
  }

  /** A path that must name a file that this user can read. */
  public Optional<Path> readableFile(String key) {
    Optional<Path> path = path(key);
    if (path.isPresent() && !(Files.isRegularFile(path.get()) && Files.isReadable(path.get()))) {
      throw problem(
          key, "expected a file that this user can read, but " + path.get() + " is not one");
    }
    return path;
  }

  public Map<String, String> environment() {
    return file.environment();
  }

  /** An error about a key, for checks that involve more than one value. */
  public BadSettings problem(String key, String message) {
    NodeTuple entry = entries.get(key);
    return problem(entry == null ? node : entry.getKeyNode(), prefix + key, message);
  }

  /** The values of some keys in a form that changes only when their meaning may have. */
  public String describe(String... keys) {
    return Stream.of(keys)
        .map(key -> key + "=" + describe(valueOf(key)))
        .collect(Collectors.joining(";"));
  }

  private String describe(@Nullable Node value) {
    if (value instanceof MappingNode mapping) {
      return mapping.getValue().stream()
          .map(entry -> describe(entry.getKeyNode()) + ":" + describe(entry.getValueNode()))
          .sorted()
          .toList()
          .toString();
    }
    if (value instanceof SequenceNode sequence) {
      return sequence.getValue().stream().map(this::describe).toList().toString();
    }
    return value instanceof ScalarNode text ? file.expand(text.getValue()) : "";
  }

  private <T extends Comparable<T>> T bounded(
      String key, Function<String, T> reader, String otherwise, String least, String most) {
    String expected = "from " + least + " to " + most;
    return optional(
            key,
            reader.andThen(
                value -> within(value, reader.apply(least), reader.apply(most), expected)))
        .orElse(reader.apply(otherwise));
  }

  private static <T extends Comparable<T>> T within(T value, T least, T most, String expected) {
    if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
      throw new IllegalArgumentException("expected " + expected);
    }
    return value;
  }

  private <T> Optional<T> read(
      @Nullable Node value, String key, String raw, Function<String, T> reader) {
    try {
      String text = (value == null ? raw : file.expand(raw)).strip();
      return text.isEmpty() ? Optional.empty() : Optional.of(reader.apply(text));
    } catch (IllegalArgumentException e) {
      boolean secret = SECRET.matcher(prefix + key).find() || SECRET.matcher(raw).find();
      String message = e.getMessage() + (secret ? "" : "; found \"" + printable(raw) + "\"");
      throw value == null
          ? new BadSettings("--" + (prefix + key).replace('.', '-') + ": " + message)
          : problem(value, prefix + key, message);
    }
  }

  private @Nullable Node valueOf(String key) {
    NodeTuple entry = entries.get(key);
    return entry == null || isBlank(entry.getValueNode()) ? null : entry.getValueNode();
  }

  private List<Node> items(String key) {
    Node value = valueOf(key);
    return value instanceof SequenceNode sequence
        ? sequence.getValue()
        : Stream.ofNullable(value).toList();
  }

  private String scalar(Node value, String key) {
    if (value instanceof ScalarNode text) {
      return text.getValue();
    }
    throw problem(
        value,
        prefix + key,
        "expected a single value; put it in quotes if it holds [, { or \": \"");
  }

  private static boolean isBlank(Node value) {
    return value instanceof ScalarNode text
        && (value.getTag().equals(Tag.NULL) || text.getValue().isEmpty());
  }

  private BadSettings problem(@Nullable Node at, String key, String message) {
    String line =
        at == null ? "" : at.getStartMark().map(mark -> ":" + (mark.getLine() + 1)).orElse("");
    return new BadSettings(file.name() + line + ": " + printable(key) + ": " + message);
  }

  /** Shows invisible characters and unusual spaces as code points. */
  private static String printable(String text) {
    String brief = text.length() > 120 ? text.substring(0, 120) + "..." : text;
    return Pattern.compile("[\\p{C}\\p{Z}&&[^ ]]")
        .matcher(brief)
        .replaceAll(odd -> String.format("<U+%04X>", odd.group().codePointAt(0)));
  }
}
