package inlay.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import inlay.blocks.store.Purges;
import inlay.proxy.cache.MemoryTier;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.SecondTier;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Imports point one way, as docs/architecture.md describes. */
class LayoutTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(
              location -> !location.contains("test-classes") && !location.contains("-tests.jar"))
          .importPackages("inlay");

  @Test
  void noPackagesImportEachOther() {
    slices().matching("inlay.(*).(*)..").should().beFreeOfCycles().check(SOURCE);
  }

  /** Each package may use only the listed ones of its own module. Maven orders the modules. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          blocks.page       | store
          blocks.assemble   | page store
          blocks.fragment   | page store
          blocks.dictionary | page store
          blocks.store      |
          proxy.config      |
          proxy.http        | config
          proxy.policy      | config http
          proxy.cache       | http policy
          proxy.origin      | config http policy
          proxy.fetch       | cache http origin policy
          proxy.cookies     | cache http origin policy
          proxy.members     | cache http origin policy
          proxy.dictionary  | admin cache http policy
          proxy.cdn         | cache config http metrics policy purge
          proxy.flow        | cache cdn cookies dictionary fetch http members origin policy
          proxy.purge       | http
          proxy.redis       |
          proxy.server      | config http policy purge
          proxy.acme        | http server
          proxy.admin       | config http policy purge
          proxy.metrics     | http origin policy purge server
          proxy.status      | accesslog admin cache config cookies fetch http members metrics origin policy purge server
          proxy.stream      | admin http metrics policy
          newsroom.markup   | story
          newsroom.story    |
          newsroom.view     | story
          newsroom.list     | markup story view
          newsroom.feed     | list markup story
          newsroom.trending | list markup story view
          cli.crawl         |
          cli.audit         | crawl
          cli.check         | client crawl
          cli.client        |
          cli.demo          | client
          """)
  void aPackageUsesOnlyThoseBelowIt(String name, String allowed) {
    String module = "inlay." + name.split("\\.")[0];
    String[] mayUse =
        Stream.concat(
                Stream.of("inlay." + name),
                Stream.ofNullable(allowed)
                    .flatMap(list -> Stream.of(list.split(" ")))
                    .map(other -> module + "." + other))
            .map(other -> other + "..")
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage("inlay." + name + "..")
        .should()
        .dependOnClassesThat(
            JavaClass.Predicates.resideInAPackage(module + "..")
                .and(JavaClass.Predicates.resideOutsideOfPackages(mayUse)))
        .check(SOURCE);
  }

  @Test
  void onlyTheNewsroomsFeatureKnowsTheServer() {
    noClasses()
        .that()
        .resideInAnyPackage("inlay.blocks..", "inlay.newsroom..")
        .and()
        .resideOutsideOfPackage("inlay.newsroom.feature..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("inlay.proxy..", "io.netty..")
        .check(SOURCE);
  }

  @Test
  void onlyTheRedisPackageKnowsLettuce() {
    noClasses()
        .that()
        .resideOutsideOfPackage("inlay.proxy.redis..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.lettuce..")
        .check(SOURCE);
  }

  @Test
  void policyDecidesFromARequestsHeadAlone() {
    noClasses()
        .that()
        .resideInAPackage("inlay.proxy.policy..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Request.class, Pipe.class)
        .check(SOURCE);
  }

  @Test
  void onlyPageCacheReadsOrWritesTheTiers() {
    noClasses()
        .that()
        .resideOutsideOfPackages("inlay.proxy.cache..", "inlay.proxy.site..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(MemoryTier.class, SecondTier.class)
        .check(SOURCE);
    noClasses()
        .that()
        .resideInAnyPackage(
            "inlay.proxy.flow..",
            "inlay.proxy.fetch..",
            "inlay.proxy.policy..",
            "inlay.proxy.status..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Purges.class)
        .check(SOURCE);
  }

  @Test
  void theFetcherStoresNothing() {
    noClasses()
        .that()
        .resideInAPackage("inlay.proxy.fetch..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(PageCache.class)
        .check(SOURCE);
  }

  @Test
  void noTwoTopLevelTypesShareAName() {
    assertThat(SOURCE.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
        .hasSizeGreaterThan(200)
        .doesNotHaveDuplicates();
  }
}
