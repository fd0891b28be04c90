package inlay.proxy.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamePatternsTest {
  @ParameterizedTest
  @CsvSource({
    "*,'',true",
    "*,any,true",
    "a*,a,true",
    "a*,az,true",
    "_GA*,_ga_1,true",
    "_ga*,_g,false",
    "_ga*,_gid,false",
    "_ga,_ga_1,false",
    "a,a,true"
  })
  void aStarStandsForAnyEnding(String pattern, String name, boolean matches) {
    assertThat(new NamePatterns(List.of(pattern)).contains(name)).isEqualTo(matches);
  }
}
