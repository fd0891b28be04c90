package inlay.proxy.admin;

import inlay.proxy.http.ResponseObserver;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an optional feature adds to a node, under one reading of the settings.
 *
 * @param publicRoutes on the readers' port, under {@code /_inlay/}
 * @param observers of responses on the readers' port
 */
public record Additions(
    List<Route> adminRoutes, List<Route> publicRoutes, List<ResponseObserver> observers) {
  public static final Additions NONE = new Additions(List.of(), List.of(), List.of());

  public Additions plus(Additions more) {
    return new Additions(
        both(adminRoutes, more.adminRoutes),
        both(publicRoutes, more.publicRoutes),
        both(observers, more.observers));
  }

  private static <T> List<T> both(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
