package inlay.newsroom.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs wrk against stories, and reads the CPU time of a server and its Redis. */
record HitLoad(Path scratch, ProcessHandle redisProcess) {
  /** Microseconds for each hit, when one in {@code newEvery} is a new view; with 0, none is. */
  double cpuPerHit(Server server, int newEvery, int run) throws Exception {
    String script =
        """
        local n, ready = 0, nil
        function request()
          if not ready or (%d > 0 and n %% %1$d == 0) then
            local address = string.format('2001:db8:%1$d:%d::%%x:%%x', n / 65536, n %% 65536)
            ready = wrk.format('GET', '/story/' .. (1 + n %% 97) .. '/',
              {['X-Forwarded-For'] = address, ['Accept-Encoding'] = 'gzip', ['User-Agent'] = '%s'})
          end
          n = n + 1
          return ready
        end
        """;
    Path lua =
        Files.writeString(
            scratch.resolve("readers.lua"), script.formatted(newEvery, run, Site.BROWSER));
    long before = cpu(server);
    String report =
        Server.run(
            "wrk", "-t1", "-c64", "-d3s", "-s", lua.toString(), "http://127.0.0.1:" + server.port);
    Thread.sleep(1500); // The last second's views are counted after the load ends.
    Matcher requests = Pattern.compile("(\\d+) requests in").matcher(report);
    if (!requests.find() || report.contains("Non-2xx")) {
      throw new IOException("wrk reports:\n" + report);
    }
    return (cpu(server) - before) / 1e3 / Long.parseLong(requests.group(1));
  }

  private long cpu(Server server) {
    return server.process().info().totalCpuDuration().orElseThrow().toNanos()
        + redisProcess.info().totalCpuDuration().orElseThrow().toNanos();
  }
}
