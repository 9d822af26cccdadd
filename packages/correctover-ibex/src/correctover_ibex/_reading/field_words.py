"""Words of which programs make the names of fields. None is likely to name a person."""

_WORDS = """
access account accounts action address addresses amount annotations answer api args arguments
artifact at attachments attributes auth author authorization balance base blob block blocks body
booking branch call calls candidates category channel children choices city client code columns
command comment comments commit completion config configuration connection content contents context
cost count country created credentials currency customer customers data database date db default
description detail details document documents download email entries env environment error errors
event events extra feedback field fields file files finish first flight format from function
generations group guid hash header headers history host html id ids iid gid sid image incomplete
index info input invoice is isbn issue issues item items job jobs json key keys kind label labels
last level limit line lines link links list location log login logs message messages meta metadata
method mime mode model name names next no node nodes note notes number object options order orders
output owner params parts password path payload payment phone price private product products
profile project prompt properties quantity query reason record records ref reference refresh
refusal reply repo repository request requests reservation resource response result results return
role row rows schema score secret secrets service session settings sha size sku slug snippet source
spec state status stderr stdout stop structured subject summary symbol tag tags target task tasks
text ticker ticket time title to token tokens tool tools total type updated uri url usage user
username users uuid value values variables version webhook
"""
FIELD_WORDS = frozenset(_WORDS.split())
