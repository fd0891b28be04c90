package inlay.proxy.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.BlockRef;
import java.util.regex.Pattern;

/**
 * One fragment as a server-sent event, encoded once for all its subscribers. The first line of its
 * data is the block's key and the fragment's version, and the rest is the HTML.
 */
final class FragmentEvent {
  private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");

  final String version;
  final byte[] bytes;

  FragmentEvent(BlockRef ref, Fragment fragment) {
    version = fragment.version();
    String data = ref.key() + " " + version + "\n" + fragment.html();
    bytes = ("data: " + LINE_BREAK.matcher(data).replaceAll("\ndata: ") + "\n\n").getBytes(UTF_8);
  }
}
