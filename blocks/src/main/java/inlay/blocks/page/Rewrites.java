package inlay.blocks.page;

/**
 * The changes that Inlay makes to HTML pages besides filling their blocks. An empty snippet adds
 * nothing.
 *
 * @param headSnippet HTML for the top of every page's head
 * @param speculationSnippet HTML in ASCII for only those pages that have speculation rules
 * @param hygiene whether repeated canonical links and robots tags are removed
 */
public record Rewrites(String headSnippet, String speculationSnippet, boolean hygiene) {
  public static final Rewrites NONE = new Rewrites("", "", false);

  /** False only if nothing applies to this page, which saves scanning it. */
  boolean mayApplyTo(String page) {
    return hygiene
        || !headSnippet.isEmpty()
        || (!speculationSnippet.isEmpty() && SpeculationSnippet.mayApplyTo(page));
  }
}
