package value

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/text/token"
)

// The names of the measures that callers tell apart.
const (
	Percent = "%"
	// Person is whoever is counted or paid for: a user, seat, member and so on.
	Person = "user"
)

// measure is a unit other than a currency.
type measure struct {
	// base is the measure that it converts to exactly, and size is how many of those it holds.
	base, size string
	spellings  []string
}

var measureTable = map[string]measure{
	Percent: {Percent, "1", []string{
		"%", "percent", "per cent", "pct", "prozent", "pour cent", "por ciento", "por cento", "procent", "パーセント",
	}},
	"‰": {Percent, "1/10", []string{"‰", "per mille"}},
	Person: {"", "", []string{
		"user", "users", "seat", "seats", "member", "members", "person", "persons", "people", "agent", "agents",
		"editor", "editors", "license", "licenses", "licence", "licences", "head", "teammate", "teammates",
		"collaborator", "collaborators", "employee", "employees", "nutzer", "benutzer",
		"utilisateur", "utilisateurs", "usuario", "usuarios", "ユーザー", "用户",
	}},

	"kb": {"gb", "1e-6", []string{"kb", "kib", "kilobyte", "kilobytes"}},
	"mb": {"gb", "1e-3", []string{"mb", "mib", "megabyte", "megabytes"}},
	"gb": {"gb", "1", []string{"gb", "gib", "gigabyte", "gigabytes"}},
	"tb": {"gb", "1e3", []string{"tb", "tib", "terabyte", "terabytes"}},
	"pb": {"gb", "1e6", []string{"pb", "pib", "petabyte", "petabytes"}},

	"kbps": {"mbps", "1e-3", []string{"kbps", "kbit/s", "Kb/s"}},
	"mbps": {"mbps", "1", []string{"mbps", "mbit/s", "Mb/s"}},
	"gbps": {"mbps", "1e3", []string{"gbps", "gbit/s", "Gb/s"}},

	"cm":    {"metre", "1e-2", []string{"cm", "centimetres", "centimeters"}},
	"metre": {"metre", "1", []string{"metre", "metres", "meter", "meters"}},
	"km":    {"metre", "1e3", []string{"km", "kilometre", "kilometres", "kilometer", "kilometers"}},
	"inch":  {"metre", "0.0254", []string{"inch", "inches"}},
	"foot":  {"metre", "0.3048", []string{"foot", "feet", "ft"}},
	"mile":  {"metre", "1609.344", []string{"mile", "miles"}},

	"mg":    {"gram", "1e-3", []string{"mg", "milligrams"}},
	"gram":  {"gram", "1", []string{"g", "gram", "grams"}},
	"kg":    {"gram", "1e3", []string{"kg", "kilogram", "kilograms"}},
	"tonne": {"gram", "1e6", []string{"tonne", "tonnes"}},
	"lb":    {"gram", "453.59237", []string{"lb", "lbs"}},

	"watt": {"watt", "1", []string{"W", "watt", "watts"}},
	"kw":   {"watt", "1e3", []string{"kw", "kilowatts"}},
	"mw":   {"watt", "1e6", []string{"MW", "megawatts"}},
	"kwh":  {"kwh", "1", []string{"kwh"}},
	"mwh":  {"kwh", "1e3", []string{"MWh"}},
	"mhz":  {"mhz", "1", []string{"mhz"}},
	"ghz":  {"mhz", "1e3", []string{"ghz"}},

	"millisecond": {"day", "1/86400000", []string{"ms", "millisecond", "milliseconds"}},
	"second":      {"day", "1/86400", []string{"second", "seconds", "sec", "secs", "sekunden", "秒"}},
	"minute":      {"day", "1/1440", []string{"minute", "minutes", "min", "mins", "minuten", "minutos", "分钟"}},
	"hour": {"day", "1/24", []string{
		"hour", "hours", "h", "hr", "hrs", "stunde", "stunden", "heure", "heures", "hora", "horas", "時間", "小时",
	}},
	"day": {"day", "1", []string{
		"day", "days", "tage", "tagen", "jour", "jours", "día", "días", "dias", "giorni", "dagen", "日間", "天",
	}},
	"week": {"day", "7", []string{
		"week", "weeks", "wk", "wks", "woche", "wochen", "semaine", "semaines", "semanas", "settimane", "週間",
	}},
	"month": {"month", "1", []string{
		"month", "months", "mos", "monat", "monate", "monaten", "mois", "meses", "mesi", "maanden", "か月", "ヶ月", "个月",
	}},
	"year": {"month", "12", []string{"year", "years", "yr", "yrs", "jahr", "jahre", "jahren", "ans", "años", "年間"}},
}

var measures = func() lexicon {
	entries := spellings{}
	for name, m := range measureTable {
		entries[name] = m.spellings
	}
	return newLexicon(entries)
}()

// Measures returns the measures that a folded text names, in order.
func Measures(text string) []string { return measures.all(text) }

func isTime(unit string) bool {
	base := measureTable[unit].base
	return base == "day" || base == "month"
}

var (
	// describingWord matches the next word of a line, or of a sentence that is wrapped. "CI/CD" is one word.
	describingWord = regexp.MustCompile(`^\)?(?: +|\n)((?:\p{Lu}+/\p{Lu})?\pL+)`)
	// phraseEnds are the words after which a measure is no longer what a figure counts.
	phraseEnds = wordSet("an the of in on at to for from and or with within over last next this is are")
)

// maxDescribingWords is how many words may stand between a figure and its measure.
const maxDescribingWords = 2

// describedMeasure returns the measure of the " business days" that text starts with, or "".
func describedMeasure(text string) string {
	for range maxDescribingWords + 1 {
		m := describingWord.FindStringSubmatch(text)
		if m == nil || strings.Contains(m[0], "\n") && !unicode.IsLower(firstRune(m[1])) {
			return ""
		}
		word := strings.ToLower(m[1])
		if perWords[word] || phraseEnds[word] {
			return ""
		}
		if name := measures.name(m[1]); name != "" {
			return name
		}
		text = text[len(m[0]):]
	}
	return ""
}

// InBaseUnit converts an amount of a measure, so that 2 weeks equal 14 days. It
// fails for a unit that converts to no other, such as a currency or a count.
func InBaseUnit(amount *big.Rat, unit string) (*big.Rat, string, bool) {
	m := measureTable[unit]
	if m.base == "" || amount == nil {
		return amount, unit, false
	}
	size, _ := new(big.Rat).SetString(m.size) // a test reads every size
	return product(amount, size), m.base, true
}

// unit is the unit of a typed value, in one spelling.
type unit struct {
	// of is a measure's name, a currency's code, or else the stems of what is counted.
	of string
	// per is what it is counted by, such as "user month" for "GB per seat a month".
	per string
}

var (
	perWords    = wordSet("/ per pro par por a each every")
	fillerWords = wordSet("an the of in")
)

// parseUnit drops the words that only describe a measure: "day free trial" is days.
func parseUnit(text string) unit {
	text = Fold(text)
	if name := measures.name(text); name != "" {
		return unit{of: name} // a spelling such as "per cent" or "Mbit/s"
	}
	parts := [][]string{nil}
	for word := range token.Verbatim(strings.ToLower(text)) {
		switch last := len(parts) - 1; {
		case perWords[word]:
			parts = append(parts, nil)
		case isHowOften(word):
			parts = append(parts, []string{word}, nil)
		case !fillerWords[word] && !strings.Contains("+-.,()", word):
			parts[last] = append(parts[last], word)
		}
	}
	var per []string
	for _, part := range parts[1:] {
		if len(part) == 1 && Period(part[0]) != "" {
			per = append(per, Period(part[0]))
		} else if len(part) > 0 {
			per = append(per, unitName(part))
		}
	}
	return unit{of: unitName(parts[0]), per: strings.Join(per, " ")}
}

func unitName(words []string) string {
	if len(words) == 0 {
		return ""
	}
	if name := measures.name(words[0]); name != "" {
		return name
	}
	for _, whole := range []string{strings.Join(words, ""), strings.ToUpper(words[0])} {
		if name := measures.name(whole) + Code(whole); name != "" {
			return name
		}
	}
	stems := make([]string, len(words))
	for i, word := range words {
		stems[i] = token.Stem(word)
		if measures.name(word) == Person {
			stems[i] = Person
		}
	}
	return strings.Join(stems, " ")
}

// payer names what a price is paid for. Any kind of person is one payer, so
// that a reworded answer is no change of price.
func payer(text string) unit {
	u := parseUnit(text)
	if slices.Contains(strings.Fields(u.of), Person) {
		u.of = Person
	}
	return u
}

// inflected holds the English units that take an s.
var inflected = wordSet(`millisecond second minute hour day week month year user seat member agent editor license
	licence kilobyte megabyte gigabyte terabyte petabyte`)

// inflect gives a unit the number of its amount, because "a 30-day trial" is stored as 30 and "day".
func inflect(unit string, amount float64) string {
	singular := strings.TrimSuffix(strings.ToLower(unit), "s")
	switch {
	case !inflected[singular]:
		return unit
	case amount == 1:
		return singular
	}
	return singular + "s"
}
