"""What the name of a column without a role, or a value in it, speaks of."""

import re

OUTCOME = (
    r"(?<!verified )\b(is|has|was|n|num|un|dis|page|add?to)?(click|view|purchase|buy|bought|order"
    r"|cart|basket|checkout|transaction|sale|sold|conver(t|sion)|like|love|hate|fav|favou?rite|save"
    r"|wishlist|thumb|upvote|downvote|share|play|listen|watch|read|seen|shown|impression|pv|skip"
    r"|dismiss|complete|finish|download|install|apply|applied|booked|accept|reject|return|refund"
    r"|cancel+|success|fail|engage(ment)?|reward|positive|negative|relevant)"
    r"(e?s|d|p?ed|ing|time)?\b"
)
EVENTS = (
    r"\b(event|action|activity|behaviou?r|interaction|feedback|outcome|result|response|reaction"
    r"|status|label|relevance)s? ?(type|kind|name|code)?( id)?$|^(type|kind)$"
)
AMOUNT = rf"{OUTCOME}|\b(n|num|count|cnt|quantity|qty|amount|weight|value|dwell|duration)\b"
# By a name's last word: `purchase_channel` is a channel, and `channel_clicks` are clicks.
CIRCUMSTANCE = (
    r"\b((session|order|store)?id|code|key|number|index|idx|row|position|pos|rank|slot|step|page"
    r"|session|fold|bucket|hour|minute|(week)?day|dow|(dayof)?week|month|quarter|year|date|ts|at"
    r"|offset|age|price|cost|discount|device|platform|os|browser|version|channel|source|medium"
    r"|referrer|campaign|variant|store|shop|country|region|city|zip|language|currency|method"
    r"|genre|category|tag|brand|title)( type| name)?$"
)


def speaks_of(subject: str, text: str) -> bool:
    """`isRead`, `IS_READ` and RecBole's `is_read:float` are all the words `is read`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|:(token|float)\w*$", " ", text)
    return bool(re.search(subject, " ".join(re.findall(r"[^\W\d_]+", parted.lower()))))
