package inlay.proxy.origin;

/** What the origin's client tells whoever counts. */
public interface OriginEvents {
  /** {@code nanos} is the time until the response's header came. */
  void answered(int status, long nanos);

  void failed(OriginFailure.Kind kind);
}
