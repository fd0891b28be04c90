package inlay.proxy.acme;

import java.util.Optional;

/** The account's key on this node, and its copies on disk and in Redis. Not thread-safe. */
final class ManagedAccount {
  private final StoredValue<AccountKey> stored;
  private Optional<AccountKey> key = Optional.empty();

  ManagedAccount(AcmeFiles files) {
    stored = files.account();
    syncWithDisk();
  }

  void syncWithDisk() {
    key = stored.sync(key);
  }

  Optional<String> diskProblem() {
    return stored.problem();
  }

  /** Throws CompletionException if Redis does not answer. */
  void merge(SealedStore shared) {
    key = stored.sync(shared.merge(AcmeFiles.ACCOUNT, key, AccountKey.class, AccountKey.AGE));
  }

  /** Makes one if there is none yet. */
  AccountKey key() {
    key = stored.sync(key.or(() -> Optional.of(AccountKey.generate())));
    return key.orElseThrow();
  }
}
