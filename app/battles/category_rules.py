"""The built-in rules for categories, which need no model.

Each language asks for the same things as English does. A repeat either has a bound or runs once from a fixed
word, so the time is linear in a prompt's length. The patterns meet the text as `folded` leaves it.
"""

import re
import unicodedata

# Latin accents, and Arabic vowels, hamzas and stretching, which people often leave out.
_MARKS = re.compile("[\u0300-\u036f\u064b-\u065f\u0670\u0640]")
_OTHER_WIDTHS = re.compile("[\u00a0\u202f\u3000\uff01-\uff9f]+")
# Japanese has no spaces, and Arabic joins its particles to a foreign word.
_UNSPACED = "[\u0621-\u064a\u3040-\u30ff\u4e00-\u9fff]"
_CHANGE_OF_SCRIPT = re.compile(f"(?<={_UNSPACED})(?=[a-zA-Z])|(?<=[a-zA-Z])(?={_UNSPACED})")
_PIECE = 200

_ENGLISH = {
    "code": [
        r"```",
        r"\b(?:python|javascript|typescript|golang|kotlin|php|sql|html|css|bash|regexp?|json|dockerfile)\b",
        r"\b(?:c\+\+|c#)",
        r"\b(?:in|with|using) (?:rust|java|ruby|swift)\b",
        r"\b(?:source code|stack trace|traceback|compiler|debug|refactor|unit tests?|shell script)\b",
        r"\b(?:write|fix|review|explain) (?:an?|this|my|the) (?:\w+ )?(?:function|code|program|query)\b",
        r"^[ \t]*(?:def \w+\(|class \w+[:({]|#include\b|import [\w.]+$|function \w+\()",
    ],
    "maths": [
        r"\b(?:solve for|equations?|integral of|derivative of|theorem|prove that|probability (?:of|that))\b",
        r"\b(?:square root|prime numbers?|polynomial|factori[sz]e|eigenvalues?|calculus|algebra|geometry)\b",
        r"\\(?:frac|sum|int|sqrt)\b",
        r"\d ?[+*×÷^=] ?\(?-?\d|\d [-/] \d|\d ?% of\b|\b\d?[xy] ?[+^=] ?\d",
    ],
    "writing": [
        r"\b(?:write|draft|compose|tell)\b[^.?!\n]{0,60}"
        r"\b(?:poem|story|essay|e-?mail|letter|haiku|song|speech|limerick|sonnet|article|post|slogan|joke)s?\b",
        r"\b(?:rewrite|rephrase|proofread|paraphrase)\b",
    ],
}

_FRENCH = {
    "code": [
        r"\b(?:en|avec) (?:rust|java|ruby|swift)\b",
        r"\b(?:code source|compilateur|deb(?:o|ug?)gue[rz]?|refactorise[rz]?|tests? unitaires?)\b",
        r"\b(?:script shell|expressions? (?:reguliere|rationnelle)s?)\b",
        r"\b(?:(?:ecri(?:s|vez|re)|corrige[rz]?)(?:-moi)? (?:une?|l[ea]|du|ce|cette|mon|ma)"
        r"|(?:explique[rz]?|reli(?:s|sez|re))(?:-moi)? (?:ce|cette|mon|ma)) (?:\w{1,20} )?"
        r"(?:fonction|code|programme|requete)\b"
        r"(?! (?:postal|civil|penal|du travail|de la route|de conduite|d['’]entrainement|de revision))",
    ],
    "maths": [
        r"\b(?:(?:integrale|derivee) d[eu]|theoremes?|(?:demontre|prouve)[rz]? qu|probabilite (?:d|qu))e?\b",
        r"\b(?:racine carree|nombres? premiers?|polynomes?|factorise[rz]|valeurs? propres?)\b",
        r"\b(?:algebre|geometrie)\b|\d ?% de \d",
    ],
    "writing": [
        r"\b(?:ecri(?:s|t|vez|re)|(?:redige|compose|raconte|invente)[rz]?)\b[^.?!\n]{0,60}"
        r"\b(?:poeme|poesie|(?<!l['’])histoire|conte|essai|dissertation|e?-?mail|courriel|lettre|haiku|chanson"
        r"|discours|sonnet|article|post|slogan|blague)s?\b",
        r"\b(?:reecri(?:s|vez|re)|reformule[rz]?|paraphrase[rz]|reli(?:s|sez))\b",
        r"\bcorrige[rz]? (?:les fautes|l['’]orthographe|(?:ce|mon) texte)\b",
    ],
}

_SPANISH = {
    "code": [
        r"\b(?:en|con|usando) (?:rust|java|ruby|swift)\b",
        r"\b(?:codigo fuente|compilador|refactoriza(?:r|me)?|pruebas? unitarias?|script de shell)\b",
        r"\bexpresion(?:es)? regular(?:es)?\b",
        r"\b(?:(?:escrib(?:e|a|ir)|corrige|corregir|arreglar?|depurar?)(?:me)? (?:una?|el|la|est[ea]|mi)"
        r"|(?:revisa|explica)r?(?:me)? (?:est[ea]|mi)) (?:\w{1,20} )?"
        r"(?:funcion|codigo|programa|consulta)\b"
        r"(?! (?:postal|civil|penal|de conducta|de entrenamiento|de estudios?))",
    ],
    "maths": [
        r"\b(?:ecuacion(?:es)?|(?:la integral|derivada) de|teoremas?|demuestra que|probabilidad de)\b",
        r"\b(?:raiz cuadrada|numeros? primos?|polinomios?|factorizar?|autovalor(?:es)?|geometria)\b",
        r"\d ?% de \d",
    ],
    "writing": [
        r"\b(?:escrib(?:e|a|i|ir)|redact(?:a|e|ar)|compon(?:e|er|ga)?|cuenta(?=me)|contar|inventar?)(?:me)?\b"
        r"[^.?!\n]{0,60}\b(?:poema|poesia|(?<!la )historia|cuento|relato|ensayo|correo|e-?mail|carta|haiku"
        r"|cancion|discurso|soneto|articulo|publicacion|post|e?slogan|chiste)s?\b",
        r"\b(?:reescrib(?:e|a|ir)|reformular?|parafrasear?)(?:me|l[oa])?\b",
        r"\b(?:corrige|corregir|revisar?) (?:la ortografia|la gramatica|(?:este|mi) texto)\b",
    ],
}

_JAPANESE = {
    "code": [
        r"\b(?:rust|java|ruby|swift) {1,2}[でのを]",
        r"ソースコード|スタックトレース|コンパイ[ラル]|デバッグ|リファクタリング|(?:単体|ユニット)テスト",
        r"シェルスクリプト|正規表現",
        r"(?:関数|(?<![ァ-ー])コード|プログラム|クエリ)を[^。?!\n]{0,10}(?:書|直し|修正|レビュー|実装)",
        r"この(?:関数|コード|プログラム|クエリ)を[^。?!\n]{0,10}(?:説明|解説)",
    ],
    "maths": [
        r"方程式|積分|微分|導関数|(?<![不未特指認決予設固限安否肯想推])定理|(?:こと|の)を証明|確率[はを]",
        r"平方根|(?<![画要炭酸水])素数|多項式|因数分解|固有値|(?<![世時年])代数|幾何学(?!模様)",
        r"\dの\d{1,6} ?(?:%|パーセント)",
    ],
    "writing": [
        r"(?:詩|ポエム|物語|小説|ストーリー|エッセイ|作文|小論文|メール|手紙|俳句|短歌|川柳|歌詞|スピーチ|記事|投稿文?"
        r"|スローガン|キャッチコピー|ジョーク)(?:の(?:文面|下書き|原稿))?を?[^。?!\n]{0,12}"
        r"(?:書[いき][てな]|書け|作って|作成し|考えて|詠んで|聞かせて|言って)",
        r"書き直し|書き換えて|言い換え|校正|添削|推敲|リライト",
    ],
}

# A word may have a conjunction, a preposition and the article before it.
_AR = r"\b[وف]?(?:[بلك]?ال|لل|[بل])?"
_ARABIC = {
    "code": [
        _AR + r"(?:بايثون|جافا ?سكري?بت)\b",
        _AR + r"(?:كود (?:ال)?(?:مصدري?|برمجي)|(?:شفر|شيفر)[ةه] (?:ال)?(?:مصدري|برمجي)[ةه])\b",
        r"\b(?:بلغ[ةه]|لغ[ةه]|باستخدام) (?:جافا|رست|روبي|سويفت|rust|java|ruby|swift)\b",
        r"\b(?:اختبارات? (?:ال)?وحد[ةه]|(?:ال)?تعبير (?:ال)?نمطي)\b",
        r"\b[وف]?(?:[ات]كتب|كتاب[ةه]|صحح|اصلح|راجع|اشرح)ي? (?:لي )?(?:هذ[اه] )?(?:ال)?"
        r"(?:دال[ةه]|كودا?|برنامجا?|استعلاما?)\b(?! (?:ال)?(?:تدريب|غذاي|رياضي|سياحي|خصم))",
    ],
    "maths": [
        _AR
        + r"(?:معادل(?:[ةه]|ات)(?! (?:ال)?شهاد)|مشتق[ةه]|مبرهن[ةه]|جذر (?:ال)?تربيعي|حساب (?:ال)?تفاضل)\b",
        _AR + r"(?:عدد|اعداد)ا? (?:ال)?اولي[ةها]?\b|\bكثير(?:[ةه]|ات)? (?:ال)?حدود\b",
        r"\b(?:(?:اثبت|برهن) (?:على )?ان|(?:ما|هو|احسب) احتمال)\b",
        r"\b(?:(?:احسب|اوجد|هو|ما) تكامل|نظري[ةه] فيثاغورس)\b",
        r"\b(?:(?:ال)?قيم (?:ال)?ذاتي[ةه]|الجبر|حلل (?:الى|لعوامل))\b|\d ?[%٪] من \d",
    ],
    "writing": [
        r"\b[وف]?(?:[ات]كتب|كتاب[ةه]|الف(?= لي| قص| اغني)|صغ|انظم|احك|ارو|اخبرن|قل)ي?\b[^.?!؟\n]{0,60}"
        r"\bب?(?:قصيد[ةه]|شعر|قص[ةه]|حكاي[ةه]|مقال[ةه]?|بريد|ايميل|رسال[ةه]|هايكو|اغني[ةه]|خطاب|خطب[ةه]"
        r"|منشور|شعار|نكت[ةه])ا?\b",
        r"\b[وف]?(?:(?:اعد|اعيدي|اعاد[ةه]|تعيد) (?:صياغ|كتاب)[ةه]|دققي?|تدقيق (?:لغوي|املايي))\b",
    ],
}

LANGUAGES = {"en": _ENGLISH, "fr": _FRENCH, "es": _SPANISH, "ja": _JAPANESE, "ar": _ARABIC}
PATTERNS = {name: [each for rules in LANGUAGES.values() for each in rules[name]] for name in _ENGLISH}


def folded(text: str) -> str:
    """With no accents or wide forms, and with a space between Latin letters and those of other scripts."""
    if text.isascii():
        return text
    # In pieces, since normalizing sorts each run of marks in a time that grows with its square.
    bare = "".join(_without_marks(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
    return _CHANGE_OF_SCRIPT.sub(" ", bare)


def _without_marks(text: str) -> str:
    plain = _OTHER_WIDTHS.sub(lambda found: unicodedata.normalize("NFKD", found[0]), text)
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFD", plain)))
