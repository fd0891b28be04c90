package inlay.proxy.origin;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class ReadSizeTest {
  private final Semaphore oneAtATime = new Semaphore(1);

  private ReadSize expecting() {
    var size = new ReadSize(oneAtATime);
    size.expectResponse();
    return size;
  }

  @Test
  void aResponseCountsAgainstTheLimitUntilItsReaderHasTakenIt() {
    List<Runnable> whenTaken = new ArrayList<>();
    ReadSize first = expecting();
    ReadSize second = expecting();
    assertThat(first.newHandle().guess()).isEqualTo(ReadSize.LARGE);
    first.stopLargeReads(
        new Request.Connection() {
          @Override
          public void sendInterim(int status, Headers headers) {}

          @Override
          public void whenDone(Runnable task) {
            whenTaken.add(task);
          }
        });
    assertThat(second.newHandle().guess()).isLessThan(ReadSize.LARGE);

    whenTaken.forEach(Runnable::run);
    assertThat(first.newHandle().guess()).isLessThan(ReadSize.LARGE);
    assertThat(second.newHandle().guess()).isEqualTo(ReadSize.LARGE);
  }

  @Test
  void aBodyThatDripsGetsSmallBuffers() {
    var reads = expecting().newHandle();
    reads.lastBytesRead(100);
    int small = reads.guess();
    assertThat(small).isLessThan(ReadSize.LARGE);
    reads.lastBytesRead(small);
    assertThat(reads.guess()).isEqualTo(ReadSize.LARGE);
  }
}
