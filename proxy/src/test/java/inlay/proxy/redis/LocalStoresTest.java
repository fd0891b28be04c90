package inlay.proxy.redis;

import inlay.blocks.store.Journal;
import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.MemoryKeyValueStore;
import inlay.blocks.store.sqlite.SqlitePushes;
import inlay.proxy.testing.Databases;
import java.time.InstantSource;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the stores of a node without Redis to the contract that Redis meets. */
@ParameterizedClass
@ValueSource(strings = {"memory", "sqlite"})
class LocalStoresTest implements StoreContract {
  @RegisterExtension final Databases databases = new Databases();
  @Parameter String valuesIn;

  @Override
  public KeyValueStore values() {
    return valuesIn.equals("memory")
        ? new MemoryKeyValueStore(InstantSource.system())
        : new SqlitePushes(databases.named("node"), InstantSource.system());
  }

  @Override
  public Journal journal() {
    return databases.journal("node");
  }
}
