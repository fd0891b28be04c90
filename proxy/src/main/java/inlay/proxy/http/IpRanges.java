package inlay.proxy.http;

import inlay.proxy.config.Section;
import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A set of IP addresses, given singly or as CIDR ranges. */
public record IpRanges(List<IpSubnetFilterRule> ranges) {
  private static final Pattern RANGE = Pattern.compile("([0-9a-fA-F:.]+)(?:/(\\d{1,3}))?");

  public static IpRanges read(Section section, String key) {
    return new IpRanges(section.list(key, IpRanges::range));
  }

  private static IpSubnetFilterRule range(String text) {
    Matcher parts = RANGE.matcher(text);
    InetAddress address =
        parts.matches() ? NetUtil.createInetAddressFromIpAddressString(parts.group(1)) : null;
    if (address != null) {
      int bits = 8 * address.getAddress().length;
      int prefix = parts.group(2) == null ? bits : Integer.parseInt(parts.group(2));
      if (prefix <= bits) {
        return new IpSubnetFilterRule(address, prefix, IpFilterRuleType.ACCEPT);
      }
    }
    throw new IllegalArgumentException("expected an IP address or a range, such as 10.0.0.0/8");
  }

  /** False for anything but an address; never asks DNS. */
  public boolean contains(String address) {
    InetAddress parsed =
        ranges.isEmpty() ? null : NetUtil.createInetAddressFromIpAddressString(address);
    if (parsed == null) {
      return false;
    }
    var socket = new InetSocketAddress(parsed, 0);
    for (IpSubnetFilterRule range : ranges) {
      if (range.matches(socket)) {
        return true;
      }
    }
    return false;
  }
}
