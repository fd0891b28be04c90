package inlay.newsroom.feature;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import inlay.blocks.store.Failures;
import inlay.blocks.store.Tables;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryIndexes;
import inlay.newsroom.story.StoryJson;
import inlay.proxy.admin.Call;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.http.JsonBody;
import inlay.proxy.http.Response;
import java.time.InstantSource;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The newsroom's routes on the admin port.
 *
 * @param views this node's counts of views
 */
record StoryRoutes(
    Newsroom newsroom, Importer importer, Supplier<Map<String, Long>> views, InstantSource clock) {
  private static final int MAX_PER_CALL = 1000;
  private static final int MAX_FAULTS_LISTED = 10;
  private static final int NEWEST_LISTED = 20;
  private static final int SMALL_BODY = 1 << 20;
  private static final int LARGE_BODY = 16 << 20;
  private static final ObjectMapper JSON = new ObjectMapper();

  List<Route> routes() {
    return List.of(
        route("GET", "/stories", 0, call -> list()),
        route("POST", "/stories", LARGE_BODY, this::batch),
        route("GET", "/stories/*", 0, call -> show(StoryJson.id(call.rest()))),
        route("PUT", "/stories/*", SMALL_BODY, this::put),
        route("DELETE", "/stories/*", 0, this::delete),
        route("GET", "/catalogue", 0, this::editTimes),
        route("POST", "/engagement", SMALL_BODY, this::engage),
        route("PUT", "/trending/*", SMALL_BODY, this::push),
        route("DELETE", "/trending/*", 0, this::withdraw),
        route("POST", "/import", SMALL_BODY, call -> startImport()),
        route("GET", "/import", 0, call -> completedFuture(ok(importer.progress()))),
        route("POST", "/rebuild", SMALL_BODY, call -> rebuild()));
  }

  /** Input is checked before any future is made, so a failed future means that the store failed. */
  static Route route(
      String method, String path, int maxBody, Function<Call, CompletableFuture<Response>> action) {
    return Route.guarded(
        method,
        path,
        maxBody,
        call ->
            action.apply(call).exceptionally(failure -> Json.error(503, Failures.reason(failure))));
  }

  private CompletableFuture<Response> put(Call call) {
    return change(
        List.of(StoryJson.parse(call.rest(), JsonBody.read(call.body()))), List.of(), List.of());
  }

  private CompletableFuture<Response> delete(Call call) {
    return change(List.of(), List.of(StoryJson.id(call.rest())), List.of());
  }

  private CompletableFuture<Response> withdraw(Call call) {
    return regionChanged(call, newsroom.trending().withdraw(region(call)));
  }

  private CompletableFuture<Response> rebuild() {
    return newsroom.rebuilder().rebuild().thenApply(count -> ok(Map.of("count", count)));
  }

  private CompletableFuture<Response> list() {
    record Listing(long count, Map<String, Long> views, List<ObjectNode> newest) {}
    return newsroom
        .catalogue()
        .first(StoryIndexes.PUBLISHED, NEWEST_LISTED)
        .thenCombine(
            newsroom.catalogue().size(),
            (newest, count) ->
                ok(
                    new Listing(
                        count, views.get(), newest.stream().map(StoryJson::write).toList())));
  }

  /** What a CMS needs in order to find the stories in which the catalogue differs from its own. */
  private CompletableFuture<Response> editTimes(Call call) {
    record EditTimes(Map<String, Long> edited, List<String> elsewhere, String cursor) {}
    String site = call.params().getOrDefault("site", "");
    String cursor = call.params().getOrDefault("cursor", Tables.START);
    if (!cursor.matches("\\d{1,20}|>.+")) {
      throw new IllegalArgumentException("cursor: expected the one from the previous page");
    }
    return newsroom
        .catalogue()
        .page(cursor)
        .thenApply(
            page ->
                ok(
                    new EditTimes(
                        page.stories().stream()
                            .collect(toMap(Story::id, story -> story.editedAt().getEpochSecond())),
                        page.stories().stream()
                            .filter(story -> !story.url().startsWith(site))
                            .map(Story::id)
                            .toList(),
                        page.cursor().equals(Tables.START) ? "" : page.cursor())));
  }

  private CompletableFuture<Response> show(String id) {
    LocalDate today = LocalDate.ofInstant(clock.instant(), newsroom.settings().zone());
    return newsroom
        .catalogue()
        .find(List.of(id))
        .thenCombine(
            newsroom.ranking().byDay(id, today),
            (found, days) -> {
              Story story = found.get(id);
              return story == null
                  ? Json.error(404, "no story has the id " + id)
                  : ok(
                      StoryJson.write(story)
                          .putPOJO("engagement", story.engagement())
                          .putPOJO("views", days));
            });
  }

  /** One bad story must not hold up the others, which may be takedowns. */
  private CompletableFuture<Response> batch(Call call) {
    JsonNode body = object(call, "put", "delete");
    if (body.path("put").size() + body.path("delete").size() > MAX_PER_CALL) {
      return completedFuture(Json.error(413, "a call takes at most " + MAX_PER_CALL + " stories"));
    }
    List<Story> puts = new ArrayList<>();
    List<String> deletes = new ArrayList<>();
    List<String> faults = new ArrayList<>();
    each(
        body,
        "put",
        faults,
        story -> puts.add(StoryJson.parse(StoryJson.id(story.path("id")), story)));
    each(body, "delete", faults, id -> deletes.add(StoryJson.id(id)));
    return change(puts, deletes, faults);
  }

  private CompletableFuture<Response> change(
      List<Story> puts, List<String> deletes, List<String> faults) {
    return newsroom
        .writer()
        .change(puts, deletes)
        .thenApply(
            outcome -> {
              if (!outcome.broadcast()) {
                return purgeNotLogged();
              }
              if (outcome.refused() > 0) {
                return Json.error(
                    507,
                    "no room for "
                        + outcome.refused()
                        + " new stories: "
                        + newsroom.writer().whyFull());
              }
              if (faults.isEmpty()) {
                return ok(Map.of("changed", outcome.changed()));
              }
              String first = String.join("; ", faults.stream().limit(MAX_FAULTS_LISTED).toList());
              int applied = puts.size() + deletes.size();
              return Json.error(
                  400, first + " (" + faults.size() + " refused, " + applied + " applied)");
            });
  }

  private CompletableFuture<Response> engage(Call call) {
    JsonNode body = object(call, "set", "add");
    if (body.path("set").size() + body.path("add").size() > MAX_PER_CALL) {
      return completedFuture(Json.error(413, "a call takes at most " + MAX_PER_CALL + " stories"));
    }
    return newsroom
        .writer()
        .engage(counters(body, "set"), counters(body, "add"))
        .thenApply(changed -> ok(Map.of("changed", changed)));
  }

  private CompletableFuture<Response> push(Call call) {
    return regionChanged(call, newsroom.trending().push(region(call), storyIds(call)));
  }

  /** The IDs in a body such as <code>{"stories": ["12"]}</code>. */
  static List<String> storyIds(Call call) {
    JsonNode stories = object(call, "stories").path("stories");
    if (!stories.isArray()) {
      throw new IllegalArgumentException("\"stories\" must be a list of ids");
    }
    return stories.valueStream().map(StoryJson::id).toList();
  }

  private CompletableFuture<Response> startImport() {
    return completedFuture(
        importer.start(Importer.Extent.WHOLE)
            ? Json.response(202, importer.progress())
            : Json.error(409, "an import is running already"));
  }

  private static CompletableFuture<Response> regionChanged(
      Call call, CompletableFuture<Boolean> broadcast) {
    return broadcast.thenApply(all -> all ? ok(Map.of("region", region(call))) : purgeNotLogged());
  }

  private static Response purgeNotLogged() {
    return Json.error(
        503,
        "stored, but the purge log cannot be written, so lists may be out of date; send it again");
  }

  private static Response ok(Object body) {
    return Json.response(200, body);
  }

  private static String region(Call call) {
    return call.rest().toLowerCase(Locale.ROOT);
  }

  private static void each(
      JsonNode body, String field, List<String> faults, Consumer<JsonNode> take) {
    JsonNode entries = body.path(field);
    if (body.hasNonNull(field) && !entries.isArray()) {
      throw new IllegalArgumentException("\"" + field + "\" must be a list");
    }
    for (int i = 0; i < entries.size(); i++) {
      try {
        take.accept(entries.get(i));
      } catch (IllegalArgumentException e) {
        JsonNode id = entries.get(i).path("id");
        faults.add(
            "%s[%d]%s: %s"
                .formatted(
                    field,
                    i,
                    id.isMissingNode() ? "" : ", id %.130s".formatted(id),
                    e.getMessage()));
      }
    }
  }

  private static Map<String, Map<String, Long>> counters(JsonNode body, String field) {
    JsonNode stories = body.path(field);
    boolean wellFormed =
        (stories.isObject() || !body.hasNonNull(field))
            && stories.valueStream().allMatch(JsonNode::isObject)
            && stories
                .valueStream()
                .flatMap(JsonNode::valueStream)
                .allMatch(n -> n.isIntegralNumber() && n.canConvertToLong());
    if (!wellFormed) {
      throw new IllegalArgumentException(
          "\""
              + field
              + "\" must give whole numbers by story and counter, as in {\"12\": {\"like\": 1}}");
    }
    stories.fieldNames().forEachRemaining(StoryJson::id);
    return stories.isEmpty() ? Map.of() : JSON.convertValue(stories, new TypeReference<>() {});
  }

  private static JsonNode object(Call call, String... fields) {
    JsonNode body = JsonBody.read(call.body());
    List<String> known = List.of(fields);
    if (!body.isObject()
        || !body.propertyStream().allMatch(field -> known.contains(field.getKey()))) {
      throw new IllegalArgumentException(
          "expected a JSON object with no field but " + String.join(" and ", known));
    }
    return body;
  }
}
