package inlay.cli.crawl;

import static javax.xml.stream.XMLStreamConstants.DTD;
import static javax.xml.stream.XMLStreamConstants.END_ELEMENT;
import static javax.xml.stream.XMLStreamConstants.START_ELEMENT;

import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/**
 * One document of the sitemaps protocol.
 *
 * @param index whether its locations are further sitemaps
 */
record Sitemap(boolean index, List<String> locations) {
  /** Deeper ones belong to extensions, such as an image's. */
  private static final int LOCATION_DEPTH = 3;

  /** Throws IllegalArgumentException, saying what is wrong. */
  static Sitemap parse(String text) {
    // Plugins print blank lines before the declaration, which XML forbids and search engines
    // forgive.
    String document = text.stripLeading();
    try {
      return read(factory().createXMLStreamReader(new StringReader(document)));
    } catch (XMLStreamException e) {
      long skipped =
          text.substring(0, text.length() - document.length())
              .chars()
              .filter(c -> c == '\n')
              .count();
      String line =
          e.getLocation() == null ? "" : " at line " + (skipped + e.getLocation().getLineNumber());
      throw new IllegalArgumentException(
          "not valid XML"
              + line
              + ": "
              + ReportText.quote(
                  String.valueOf(e.getMessage()).replaceFirst("(?s)^.*?Message: ", ""), 200),
          e);
    }
  }

  private static XMLInputFactory factory() {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    factory.setProperty("jdk.xml.maxElementDepth", "100");
    // With no DTD nothing expands, and from Java 24 these would refuse 100,000 plain &amp;s.
    factory.setProperty("jdk.xml.totalEntitySizeLimit", "0");
    factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", "0");
    return factory;
  }

  private static Sitemap read(XMLStreamReader xml) throws XMLStreamException {
    List<String> locations = new ArrayList<>();
    String root = "";
    for (int depth = 0; xml.hasNext(); ) {
      int event = xml.next();
      if (event == DTD) {
        throw new IllegalArgumentException(
            "expected a sitemap, which has no DOCTYPE; is this a web page?");
      } else if (event == END_ELEMENT) {
        depth--;
      } else if (event == START_ELEMENT && ++depth == 1) {
        root = xml.getLocalName();
        if (!root.equals("urlset") && !root.equals("sitemapindex")) {
          throw new IllegalArgumentException(
              "expected <urlset> or <sitemapindex>, not <" + root + ">");
        }
      } else if (event == START_ELEMENT
          && depth == LOCATION_DEPTH
          && xml.getLocalName().equals("loc")) {
        locations.add(xml.getElementText().strip());
        depth--;
      }
    }
    return new Sitemap(root.equals("sitemapindex"), locations);
  }
}
