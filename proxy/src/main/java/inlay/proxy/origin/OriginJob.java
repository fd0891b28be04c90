package inlay.proxy.origin;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request to the origin, from before it joins the queue until it is answered. Only {@link
 * OriginScheduler} changes it.
 */
public final class OriginJob {
  static final Comparator<OriginJob> MOST_WANTED_FIRST =
      Comparator.<OriginJob>comparingLong(job -> -job.weight).thenComparingLong(job -> job.number);

  /** The kinds of request. */
  public enum Kind {
    /** For a page or fragment that may be stored. */
    FETCH("fetches"),
    /** A fetch for which no reader waits. It shares the ceiling of the others. */
    BACKGROUND("background"),
    BYPASS("bypasses"),
    /** A bypass whose body is sent on as it arrives. */
    UPLOAD("uploads");

    private final String label;

    Kind(String label) {
      this.label = label;
    }

    public String label() {
      return label;
    }
  }

  /** How the wait in the queue ended. */
  enum Verdict {
    SEND,
    /** The queue was full, or the job waited for too long. */
    BUSY,
    OVER_SHARE,
    /** Nobody wants the response any more. */
    ABANDONED
  }

  enum Stage {
    NEW,
    WAITING,
    SENT,
    FINISHED,
    REFUSED
  }

  /** One party's wish for the response. Work that Inlay wants for itself has no address. */
  public static final class Interest {
    final OriginJob job;
    final AddressTable.@Nullable Usage address;
    final long weight;
    private final boolean tooLate;

    Interest(OriginJob job, AddressTable.@Nullable Usage address, long weight) {
      this.job = job;
      this.address = address;
      this.weight = weight;
      this.tooLate = job.stage == Stage.REFUSED;
    }

    /** Whether the job had been refused before this came, so that the refusal was not for it. */
    public boolean cameTooLate() {
      return tooLate;
    }
  }

  final CompletableFuture<Verdict> verdict = new CompletableFuture<>();
  final Set<Interest> interests = new HashSet<>();
  Kind kind;
  Stage stage = Stage.NEW;

  /** The sum of the weights of its interests. */
  long weight;

  /** While it waits for one reader alone, that reader's address. */
  AddressTable.@Nullable Usage onlyReader;

  long number;
  long queuedAt;

  /** When it was sent or, for an upload, when the last of its body arrived. */
  long sentAt;

  boolean awaitsBody;
  AdaptiveLimit.@Nullable Conditions conditions;

  public OriginJob(Kind kind) {
    this.kind = kind;
    this.awaitsBody = kind == Kind.UPLOAD;
  }

  /** The address of each reader who wants it. */
  void forEachAddress(Consumer<AddressTable.Usage> action) {
    for (Interest interest : interests) {
      if (interest.address != null) {
        action.accept(interest.address);
      }
    }
  }
}
