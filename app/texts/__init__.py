"""The stored conversations: battles, their turns and attachments, and their erasure."""

from app.texts.attachments import (
    UNUSED,
    AttachmentView,
    as_text,
    delete_attachments,
    file_limits,
    hold_attachments,
    images_of,
    kinds_of,
    store_attachment,
    user_message,
    with_documents,
)
from app.texts.copies import COPIES_JOB, still_copyable, withdraw_copies
from app.texts.erasure import erase_battle_texts, erase_texts
from app.texts.pieces import SavedTurn, answers_of, delete_pieces, read_saved, save_pieces
from app.texts.search import holds, index_turns, may_hold
from app.texts.tables import (
    Attachment,
    AttachmentContent,
    Battle,
    BattleCopy,
    Turn,
    TurnAttachment,
    TurnPiece,
    in_category,
)
