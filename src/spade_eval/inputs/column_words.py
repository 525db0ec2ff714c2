"""What the name of a column without a role, or a value in it, speaks of."""

import re

OUTCOME = (
    r"(?<!verified )\b(is|has|was|n|num|un|dis|page|add?to)?(click|view|purchase|buy|bought|order"
    r"|cart|basket|checkout|transaction|sale|sold|conver(t|sion)|like|love|hate|fav|favou?rite|save"
    r"|wishlist|thumb|upvote|downvote|share|play|listen|watch|read|seen|shown|impression|pv|skip"
    r"|dismiss|complete|finish|download|install|apply|applied|booked|accept|reject|return|refund"
    r"|cancel+|success|fail|engage(ment)?|reward|positive|negative|relevant)"
    r"(e?s|d|p?ed|ing|time)?\b|^(up|down)$"
)
EVENTS = (
    r"\b(event|action|activity|behaviou?r|interaction|feedback|outcome|result|response|reaction"
    r"|status|label|relevance|swipe)s? ?(type|kind|name|code|cd)?( id)?$|^(type|kind)$"
)
AMOUNT = (
    rf"{OUTCOME}|\b(n|num|count|cnt|quantity|qty|amount|revenue|weight|value|gain|ctr|dwell"
    r"|duration|progress)\b"
)
# By a name's last word: `purchase_channel` is a channel, and `clicks_per_day` are clicks.
CIRCUMSTANCE = (
    r"(?<!\bper )(?<!\bin )\b((session|order|store)?id|code|key|number|index|idx|row|seq|position"
    r"|pos|rank|slot|step|page|screen|tab|widget|placement|mode|query|session|fold|bucket|shard"
    r"|hour|minute|(week)?day|dow|(dayof)?week|month|quarter|year|date|ts|at|offset|age|price|cost"
    r"|fee|discount|coupon|device|platform|os|browser|version|channel|source|medium|referrer"
    r"|campaign|variant|segment|customer|store|shop|department|country|region|city|zip|language"
    r"|currency|temperature|method|genre|category|tag|brand|title)( type| name)?$"
)


def speaks_of(subject: str, text: str) -> bool:
    """`isRead`, `IS_READ` and RecBole's `is_read:float` are all the words `is read`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|:(token|float)\w*$", " ", text)
    return bool(re.search(subject, " ".join(re.findall(r"[^\W\d_]+", parted.lower()))))
