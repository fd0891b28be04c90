package inlay.proxy.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import inlay.proxy.http.Headers;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A plain HTTP/1.1 client on one socket, which sends exactly what it is given. */
public final class Wire implements AutoCloseable {
  private final Socket socket;
  private final InputStream in;

  public Wire(int port) {
    this(connect(port));
  }

  public Wire(Socket socket) {
    try {
      this.socket = socket;
      socket.setSoTimeout(30_000);
      socket.setTcpNoDelay(true);
      this.in = new BufferedInputStream(socket.getInputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Socket connect(int port) {
    try {
      return new Socket(InetAddress.getLoopbackAddress(), port);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Socket socket() {
    return socket;
  }

  public InputStream in() {
    return in;
  }

  /** One byte for each character. */
  public Wire write(String text) {
    return write(text.getBytes(ISO_8859_1));
  }

  public Wire write(byte[] bytes) {
    try {
      socket.getOutputStream().write(bytes);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends a request with these header lines, adding Host if they lack it. */
  public Wire request(String method, String target, byte[] body, String... headers) {
    var head = new StringBuilder(method + " " + target + " HTTP/1.1\r\n");
    if (Stream.of(headers).noneMatch(line -> line.regionMatches(true, 0, "Host:", 0, 5))) {
      head.append("Host: ").append(TestNode.HOST).append("\r\n");
    }
    Stream.of(headers).forEach(line -> head.append(line).append("\r\n"));
    if (body != null) {
      head.append("Content-Length: ").append(body.length).append("\r\n");
    }
    return write(head + "\r\n" + (body == null ? "" : new String(body, ISO_8859_1)));
  }

  public Wire get(String target, String... headers) {
    return request("GET", target, null, headers);
  }

  /** Reads a status line and fields, and leaves any body unread. */
  public Answer readHead() {
    int status = Integer.parseInt(line().split(" ", 3)[1]);
    return new Answer(status, readHeaders(), new byte[0]);
  }

  Headers readHeaders() {
    List<String> pairs = new ArrayList<>();
    for (String line = line(); !line.isEmpty(); line = line()) {
      pairs.add(line.substring(0, line.indexOf(':')));
      pairs.add(line.substring(line.indexOf(':') + 1).strip());
    }
    return Headers.of(pairs);
  }

  /** Reads one response. Throws UncheckedIOException if it is cut short. */
  public Answer read() {
    Answer head = readHead();
    if (head.status() < 200 || head.status() == 204 || head.status() == 304) {
      return head;
    }
    var body = new ByteArrayOutputStream();
    if (head.headers().has("Transfer-Encoding")) {
      for (int size = -1; size != 0; line()) {
        size = Integer.parseInt(line(), 16);
        body.writeBytes(exactly(size));
      }
    } else {
      body.writeBytes(
          head.headers().has("Content-Length")
              ? exactly(Integer.parseInt(head.header("Content-Length")))
              : rest());
    }
    return new Answer(head.status(), head.headers(), body.toByteArray());
  }

  /** All that comes until the connection closes. */
  public byte[] rest() {
    try {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public byte[] exactly(int size) {
    try {
      byte[] bytes = in.readNBytes(size);
      if (bytes.length < size) {
        throw new EOFException("the connection closed mid-reply");
      }
      return bytes;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String line() {
    var line = new StringBuilder();
    for (byte b = exactly(1)[0]; b != '\n'; b = exactly(1)[0]) {
      line.append((char) (b & 0xff));
    }
    return line.toString().stripTrailing();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
