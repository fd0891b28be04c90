package inlay.proxy.site;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class WorkerLaneTest {
  @Test
  void aSiteWithManyTasksDelaysAnothersByNoMoreThanTheWorkers() {
    Queue<Runnable> workers = new ArrayDeque<>();
    List<String> done = new ArrayList<>();
    var flooded = new WorkerLane(workers::add, 2);
    for (int i = 0; i < 100; i++) {
      flooded.execute(() -> done.add("flooded"));
    }
    new WorkerLane(workers::add, 2).execute(() -> done.add("quiet"));
    while (!workers.isEmpty()) {
      workers.remove().run();
    }
    assertThat(done).hasSize(101).element(2).isEqualTo("quiet");
  }
}
