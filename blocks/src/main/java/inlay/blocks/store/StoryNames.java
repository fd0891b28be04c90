package inlay.blocks.store;

/** The stored names of stories, which the newsroom writes and a move to Redis has to recognise. */
public final class StoryNames {
  /** The hash that holds each story by its ID. */
  public static final String TABLE = "stories";

  /** With an ID, the tag that each change to that story purges. */
  public static final String TAG_PREFIX = "inlay:story:";

  /** The tag of every fragment that lists stories. */
  public static final String ALL_TAG = "inlay:stories";

  private StoryNames() {}
}
