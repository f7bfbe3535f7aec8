"""Which Apprise URLs can be held to an address policy."""

import re
from urllib.parse import unquote

# The services of Apprise 2.5 that send only through `requests`, and so through our proxy, and that need no file.
_HTTP_ONLY = """
    46elks acs adafruitio amonit anypush apprise apprises arabybot atalk awswhatsapp azure bale bark barks beepo
    betterstack bluesky brevo bsky bulksms bulkvs burstsms callmebot callmemcp chanify clawdcall clickatell
    clicksend cliq cm d7sms dapnet dingtalk discord dot easysendsms echonotify eight00com elks emby embys enigma2
    enigma2s evolution evolutions exotel farazsms feishu firehydrant flock flowtriq flowtriqs fluxer fluxers form
    forms freemobile gatewayapi gchat github goalert goalerts gorush gorushs gotify gotifys groundmail groupme
    guilded gupshup hassio hassios hook2push httpsms humhub humhubs ifttt ilert incidentio infobip instagram
    jellyfin jellyfins jira join json jsons kakao kakaotalk kaleyra kavenegar klr kodi kodis kook kudosity kumulos
    lametric lametrics lark lauther lfg line mailersend mailgun mastodon mastodons matrix matrixs max misskey
    misskeys mmost mmosts mobilemessage mobilemsg msg91 msgbird ncloud nclouds nctalk nctalks nexmo nextmsg notica
    noticas notifiarr notifico notificos notifly notifyapp notifyre nowlark ntfy ntfys o365 octopush onebot onebots
    onesignal opsgenie opsimate opsimates opush pagertree parsep parseps pbul pingaling pinglet pinglets pingram
    pjet pjets plivo postmark pover prowl psafer psafers push pushdeer pushdeers pushed pushme pushplus pushward
    pushy qq reddit resend revolt revolts ringc rocket rockets ryver schan selfping sendgrid sendpulse sequenzy
    serwersms ses session sessions seven sfr signal signalgrid signals signl4 simplepush sinch slack smsc smseagle
    smseagles smsmanager smsmgr smstunnel smtp2go sns sogs sparetext sparetexts sparkpost spike splunk spugpush
    spush squadcast stackfield stoat stoats strmlabs supabird synology synologys taskade tdcomms teampager telegram
    telesign telnyx teltonika teltonikas textbee tgram threema toot toots trigv trigvs tweet twilio twist twitter
    umsg unlimitedmessaging viber victorops vikunja vikunjas vk voipms vonage waha wahas wayvz webex wechat wecom
    wecombot whapi whatsapp wirepusher workflow workflows wpush wxpusher wxteams x xbmc xbmcs xmatters xml xmls
    youlmk zalo zcliq zohocliq zoom zulip
"""
SCHEMES = frozenset(_HTTP_ONLY.split())
# To these `template` is a file to read. To others it is the name of something that the service keeps.
TEMPLATE_READERS = frozenset({"discord", "guilded", "slack", "telegram", "tgram", "workflow", "workflows"})

SCHEME = re.compile(r"\s*([A-Za-z0-9+.-]{1,32})://")
NOT_A_URL = "expected an Apprise URL, such as tgram://TOKEN/CHAT"
_TEMPLATE_OPTION = re.compile(r"[?&;][\s+]*template[\s+]*=")
_INSTEAD = {
    "mailto": "use the `email` channel",
    "mailtos": "use the `email` channel",
    "pagerduty": "use the `pagerduty` channel",
    "http": "use the `webhook` channel, or the service's own scheme, such as discord://",
    "https": "use the `webhook` channel, or the service's own scheme, such as discord://",
}


def refusal_under_policy(url: str) -> str | None:
    """Why a server will not send to this URL, or None. The sentence repeats nothing of it but its scheme.

    Addresses are judged later, when they are dialled.
    """
    if not (match := SCHEME.match(url)):
        return NOT_A_URL
    scheme = match[1].lower()
    if scheme not in SCHEMES:
        why = _INSTEAD.get(scheme, "only services that are known to use HTTP alone, and no file or program, can be")
        return f"{scheme}:// cannot be held to a server's address policy: {why}"
    if scheme in TEMPLATE_READERS and _TEMPLATE_OPTION.search(unquote(url).lower()):
        return f"on a server, {scheme}:// takes no `template`, which would read one of the server's files"
    return None
