package inlay.cli.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.random.RandomGenerator;

/** Prices for the demo's boat race. */
final class OddsSimulator {
  private static final List<String> BOATS =
      List.of("Kittiwake", "Morning Tide", "Sea Holly", "Whimbrel");
  private static final List<String> LADDER =
      List.of(
          "4/5", "1/1", "5/4", "6/4", "7/4", "2/1", "5/2", "3/1", "7/2", "4/1", "5/1", "6/1", "8/1",
          "10/1", "12/1");
  private static final int RUNGS_APART = 3;
  private static final int DRIFT = 5;
  private static final int STAKE = 10;

  private record Price(String name, String price, String move, String returns) {}

  private final Templates templates = new Templates();
  private final int[] drift = {2, 2, 2, 2};

  /** Moves one boat's price by one step, and returns the table of prices as HTML. */
  String move(RandomGenerator random) {
    int moved = random.nextInt(BOATS.size());
    int step = drift[moved] == 0 || (drift[moved] < DRIFT && random.nextBoolean()) ? 1 : -1;
    drift[moved] += step;
    List<Price> boats = new ArrayList<>();
    for (int boat = 0; boat < BOATS.size(); boat++) {
      String price = LADDER.get(boat * RUNGS_APART + drift[boat]);
      String[] fraction = price.split("/", 2);
      double returns =
          STAKE * (1 + Double.parseDouble(fraction[0]) / Double.parseDouble(fraction[1]));
      String move = step > 0 ? "out" : "in";
      boats.add(
          new Price(
              BOATS.get(boat),
              price,
              boat == moved ? move : "",
              String.format(Locale.ROOT, "%.2f", returns)));
    }
    return templates.fill("odds", Map.of("boats", boats));
  }
}
