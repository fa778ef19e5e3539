// Messages in the page's language. They are written as in Python: `_("Hello, {name}", { name })`.

export const language = document.documentElement.lang;
const messages = JSON.parse(document.getElementById("messages")?.textContent ?? "{}");
const plurals = new Intl.PluralRules(language);
// The server writes Western digits in every language.
const numbers = new Intl.NumberFormat(language, { numberingSystem: "latn" });

function filled(message, values) {
  return message.replace(/\{(\w+)(?::,)?\}/g, (_field, name) => {
    const text = typeof values[name] === "number" ? numbers.format(values[name]) : values[name];
    return document.dir === "rtl" ? `\u2068${text}\u2069` : text;
  });
}

export function _(message, values = {}) {
  return filled(messages[message] ?? message, values);
}

export function ngettext(singular, plural, n, values = {}) {
  const forms = messages[singular];
  return filled(forms?.[plurals.select(n)] ?? forms?.other ?? (n === 1 ? singular : plural), { n, ...values });
}
