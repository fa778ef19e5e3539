"""Why a file was refused."""

from app.errors import TooLarge, UserError
from app.languages import N_
from app.notices import Notice, Wording

SENTENCES = {
    "empty_file": N_("“{name}” is empty."),
    "file_too_large": N_("“{name}” is larger than the limit of {megabytes:g} MB."),
    "unsupported_file": N_(
        "“{name}” is not a kind of file that can be attached, or is text with binary bytes in it."
        " These can be attached: PNG, JPEG, WebP, GIF and HEIC images, PDFs, and plain text such "
        "as Markdown, CSV or source code."
    ),
    "svg_file": N_("“{name}” is an SVG drawing, which cannot be attached. Save it as a PNG."),
    "office_file": N_(
        "“{name}” is an office document or an archive, which cannot be attached. Save it as a "
        "PDF, as plain text or as CSV."
    ),
    "damaged_image": N_("“{name}” is an image that is cut off or damaged. Save or download it again."),
    "too_many_pixels": N_(
        "“{name}” has {width:,} by {height:,} pixels, and the limit is {megapixels} megapixels. "
        "Scale it down."
    ),
    "damaged_pdf": N_("“{name}” is a PDF that is cut off or damaged. Save or download it again."),
    "encrypted_pdf": N_("“{name}” is encrypted. Save a copy without a password."),
    "too_many_pages": N_(
        "“{name}” has {pages:count page}, and the limit is {limit:,}. Attach the pages that matter."
    ),
    "no_text": N_(
        "“{name}” has no text in it. If it is a scan, attach its pages as images, or run text "
        "recognition on it first."
    ),
    "document_too_long": N_(
        "“{name}” has more than {limit:count character} of text, which is the limit of a prompt. "
        "Attach the part that matters."
    ),
    "file_too_complex": N_(
        "“{name}” could not be read within the limits of {seconds:count second} and {megabytes:,}"
        " MB of memory. Save it again in a simpler form."
    ),
}
_WORDING = Wording(SENTENCES)


def refusal(name: str, code: str, /, **params: object) -> UserError:
    kind = TooLarge if code == "file_too_large" else UserError
    return kind(Notice(code, {"name": name, **params}), _WORDING, code=code)
