# Varnish in front of Inlay, for `cdn: { kind: varnish }`. It needs the xkey module, from varnish-modules.
# Set the backend's address and the addresses that may purge. docs/cdn.md explains the rest.
vcl 4.1;

import cookie;
import xkey;

backend inlay {
    .host = "127.0.0.1";
    .port = "6081";
    # Longer than Inlay lets the origin take, so that readers get Inlay's answer.
    .first_byte_timeout = 120s;
}

# Inlay's nodes.
acl purgers {
    "127.0.0.1";
    "::1";
}

sub vcl_recv {
    if (req.method == "PURGEKEYS") {
        # Varnish has added the client's address. Another before it means a reader, behind a proxy on a listed address.
        if (client.ip !~ purgers || req.http.X-Forwarded-For ~ ",") {
            return (synth(403));
        }
        return (synth(200, "Purged " + xkey.purge(req.http.xkey-purge)));
    }
    # Inlay trusts Varnish, so a reader could otherwise choose another host's page with this.
    unset req.http.X-Forwarded-Host;

    if (req.http.Upgrade ~ "(?i)websocket") {
        return (pipe);
    }
    if (req.method != "GET" && req.method != "HEAD") {
        return (pass);
    }
    if (req.http.Authorization || req.http.X-WP-Nonce || req.http.Accept ~ "(?i)^text/event-stream") {
        return (pass);
    }

    # The commonest of the cookies that Inlay drops. Inlay decides about a request with any other.
    cookie.parse(req.http.Cookie);
    cookie.filter_re("(?i)^(_ga|_ga_.*|_gid|_gat.*|_gcl_.*|__utm.*|__gads|__gpi.*|__eoi|fcnec|fccdcf|_fbp|_fbc|_ttp|_uetsid.*|_uetvid.*)$");
    cookie.filter_re("(?i)^(cto_.*|_pubcid.*|_sharedid.*|pbjs.*|_pbjs_.*|_lr_.*|_cc_id|panoramaid.*|__qca|permutive-.*|_pcid|_pctx)$");
    cookie.filter_re("(?i)^(_cb|_cb_.*|_chartbeat.*|_parsely_.*|_pk_.*|_hj.*|_clck|_clsk|ajs_.*|sbjs_.*|tk_.*|__cf_bm|_cfuvid)$");
    cookie.filter_re("(?i)^(optanon.*|eupubconsent.*|euconsent.*|usprivacy|didomi_.*|consentuuid|wordpress_test_cookie|wp-settings-.*)$");
    if (cookie.get_string() != "") {
        return (pass);
    }
    unset req.http.Cookie;

    # Pages vary by these, so each is reduced to what Inlay tells apart.
    if (req.http.Accept ~ "(?i)text/html" && req.http.Accept !~ "(?i)json|markdown|turbo-stream|x-component") {
        set req.http.Accept = "text/html";
    }
    if (req.http.X-Requested-With ~ "\.") {
        unset req.http.X-Requested-With;
    }
    set req.http.Inlay-Device = "desktop";
    if (req.http.User-Agent ~ "Mobile|Android|Silk/|Kindle|BlackBerry|Opera Mini|Opera Mobi") {
        set req.http.Inlay-Device = "phone";
    }
    if (req.http.User-Agent ~ "Googlebot|Google-InspectionTool|bingbot|Applebot|DuckDuckBot|YandexBot|Baiduspider") {
        set req.http.Inlay-Device = req.http.Inlay-Device + " search-engine";
    }
    return (hash);
}

sub vcl_pipe {
    set bereq.http.Upgrade = req.http.Upgrade;
    set bereq.http.Connection = req.http.Connection;
}

sub vcl_backend_response {
    if (beresp.http.xkey) {
        set beresp.http.Vary = regsub(beresp.http.Vary, "(?i)user-agent", "inlay-device");
    }
}

sub vcl_deliver {
    if (resp.http.xkey) {
        unset resp.http.xkey;
        set resp.http.Vary = regsub(resp.http.Vary, "inlay-device", "user-agent");
        # That lifetime is for Varnish alone, since no cache after it hears of purges.
        set resp.http.Cache-Control = regsub(resp.http.Cache-Control, "(, )?s-maxage=\d+, stale-while-revalidate=0$", "");
    }
}
