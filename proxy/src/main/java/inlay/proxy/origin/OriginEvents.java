package inlay.proxy.origin;

/** The results of requests to the origin, for the metrics. */
public interface OriginEvents {
  /** {@code nanos} is the time until the response's header came. */
  void answered(int status, long nanos);

  void failed(OriginFailure.Kind kind);
}
