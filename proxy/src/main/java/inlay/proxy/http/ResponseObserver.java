package inlay.proxy.http;

/**
 * Is told of each response once it has been sent. It runs on the event loop, so it must be quick.
 */
public interface ResponseObserver {
  /**
   * Called once for each request.
   *
   * @param bytes of content sent
   * @param nanos from the request's arrival until its response began
   */
  void answered(RequestHead request, Response response, long bytes, long nanos);
}
