"""Has a model label votes with the operator's topics, and lets admins correct it."""

from app.topics.changes import correct_topics, remove_topic, topics_on_offer, vote_named
from app.topics.labelling import JOB, RECENT, label_all
from app.topics.summary import summarize
from app.topics.tables import TopicSetback
