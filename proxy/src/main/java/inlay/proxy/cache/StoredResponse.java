package inlay.proxy.cache;

import inlay.blocks.page.Template;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.util.List;

/**
 * A response in the form in which it is stored.
 *
 * @param headers as the origin gave them, less the tags, and less the coding if that was undone
 */
public record StoredResponse(
    int status,
    Headers headers,
    Variant variant,
    Template template,
    Freshness freshness,
    List<String> tags) {}
