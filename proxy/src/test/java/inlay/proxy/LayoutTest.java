package inlay.proxy;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** Imports point one way, as docs/architecture.md describes. */
class LayoutTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("inlay");

  @Test
  void noPackagesImportEachOther() {
    slices().matching("inlay.(*).(*)..").should().beFreeOfCycles().check(SOURCE);
  }

  @Test
  void blocksKnowNoServerAndNoRedis() {
    noClasses()
        .that()
        .resideInAPackage("inlay.blocks..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("inlay.proxy..", "io.netty..", "io.lettuce..")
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
  void policyDecidesWithoutStoresOrConnections() {
    noClasses()
        .that()
        .resideInAPackage("inlay.proxy.policy..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "inlay.proxy.cache..",
            "inlay.proxy.origin..",
            "inlay.proxy.flow..",
            "inlay.proxy.server..",
            "inlay.proxy.redis..",
            "inlay.proxy.purge..")
        .check(SOURCE);
  }

  @Test
  void theStagesKnowNothingOfTheFlowThatOrdersThem() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "inlay.proxy.server..",
            "inlay.proxy.cache..",
            "inlay.proxy.origin..",
            "inlay.proxy.purge..",
            "inlay.proxy.redis..",
            "inlay.proxy.http..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("inlay.proxy.flow..")
        .check(SOURCE);
  }

  @Test
  void nothingDependsOnTheWiring() {
    noClasses()
        .that()
        .resideOutsideOfPackage("inlay.proxy.app..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("inlay.proxy.app..")
        .check(SOURCE);
  }
}
