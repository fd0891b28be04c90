package inlay.proxy.config;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/**
 * A settings file, and what is needed to make sense of its values.
 *
 * @param directory what relative paths start from
 * @param overrides by full key, values from the command line, which beat the file's
 */
public record YamlFile(
    String name, Path directory, Map<String, String> environment, Map<String, String> overrides) {
  private static final int MAX_CHARACTERS = 1 << 20;

  /** Enough for every site to share several sections by alias. */
  private static final int MAX_ALIASES = 10_000;

  /** A non-breaking space in an indent or after a key, for which YAML's own error misleads. */
  private static final Pattern PASTED_SPACE = Pattern.compile("(?m)^[ -]*+(?:[\\w-]++:)?\u00a0");

  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)(?::-([^}]*))?}");

  /** With no file, gives the overrides alone. */
  public static Section read(
      @Nullable Path file, Map<String, String> environment, Map<String, String> overrides) {
    if (file == null) {
      return new Section(
          new YamlFile("the command line", Path.of("").toAbsolutePath(), environment, overrides),
          "",
          null);
    }
    var yaml =
        new YamlFile(
            file.toString(), file.toAbsolutePath().resolveSibling(""), environment, overrides);
    var settings =
        LoadSettings.builder()
            .setSchema(new CoreSchema())
            .setCodePointLimit(MAX_CHARACTERS)
            .setMaxAliasesForCollections(MAX_ALIASES)
            .build();
    try {
      return new Section(yaml, "", new Compose(settings).composeString(text(file)).orElse(null));
    } catch (MarkedYamlEngineException e) {
      int line = e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1);
      String why =
          "while scanning an alias".equals(e.getContext())
                  || e.getProblem().contains("undefined alias")
              ? "put a value that starts with * in quotes"
              : e.getProblem().strip();
      throw new BadSettings(file + ":" + line + ": not valid YAML: " + why);
    } catch (CharacterCodingException e) {
      throw new BadSettings(file + ": not UTF-8 text; save it as UTF-8");
    } catch (NoSuchFileException e) {
      throw new BadSettings(file + ": no such file");
    } catch (AccessDeniedException e) {
      throw new BadSettings(file + ": this user may not read it");
    } catch (IOException | YamlEngineException e) {
      throw new BadSettings(file + ": " + e.getMessage());
    } catch (StackOverflowError e) {
      throw new BadSettings(file + ": nested too deeply");
    }
  }

  private static String text(Path file) throws IOException {
    var text = new StringWriter();
    try (InputStream bytes = Files.newInputStream(file)) {
      new YamlUnicodeReader(new ByteArrayInputStream(bytes.readNBytes(4 * MAX_CHARACTERS + 4)))
          .transferTo(text);
    }
    Matcher pasted = PASTED_SPACE.matcher(text.toString());
    if (pasted.find()) {
      long line = text.toString().substring(0, pasted.end()).lines().count();
      throw new BadSettings(
          file + ":" + line + ": a non-breaking space, as pasting leaves; expected a plain space");
    }
    return text.toString();
  }

  /** Reads a leading {@code ~} as a shell does, rather than as a directory of that name. */
  String expandHome(String path) {
    return path.equals("~") || path.startsWith("~/") ? expand("${HOME}") + path.substring(1) : path;
  }

  /** Fills in {@code ${NAME}} and {@code ${NAME:-default}}. */
  String expand(String value) {
    return VARIABLE
        .matcher(value)
        .replaceAll(
            variable -> {
              String set = environment.get(variable.group(1));
              String text =
                  (set == null || set.isEmpty()) && variable.group(2) != null
                      ? variable.group(2)
                      : set;
              if (text == null) {
                throw new IllegalArgumentException(
                    "expected the environment variable " + variable.group(1) + " to be set");
              }
              return Matcher.quoteReplacement(text);
            });
  }
}
