package inlay.proxy.origin;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Pipe;

/**
 * The origin's response, whose body is still to be drained or cancelled.
 *
 * @param headers without hop-by-hop headers and Content-Length
 * @param length of the body, or -1 if the origin did not say
 */
public record OriginResponse(int status, Headers headers, Pipe body, long length) {}
