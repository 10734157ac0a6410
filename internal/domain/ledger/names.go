package ledger

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/token"
)

// vocabulary is a set of stems.
type vocabulary map[string]bool

func (v vocabulary) add(texts ...string) {
	for _, text := range texts {
		// The words are read as checkNames reads them too, which parts "GB" from "1GB".
		for _, stem := range token.Stems(text + " " + strings.Join(word.FindAllString(text, -1), " ")) {
			v[stem] = true
		}
	}
}

func (v vocabulary) has(word string) bool {
	known := func(word string) bool {
		return !slices.ContainsFunc(token.Stems(word), func(stem string) bool { return !v[stem] })
	}
	// "GPUs" has no stem of its own.
	return known(word) || known(strings.TrimSuffix(word, "s"))
}

// vocabulary returns the words of the goal, and of some facts with their quotes.
func (l *Ledger) vocabulary(facts []*Fact) vocabulary {
	v := vocabulary{}
	v.add(l.task.GetGoal())
	for _, f := range facts {
		v.add(f.Subject, f.Aspect, f.Text, f.typed, f.before)
		for _, e := range f.Evidence {
			v.add(e.Quote, e.Context, e.Title)
		}
	}
	return v
}

func (l *Ledger) everyWord() vocabulary {
	if l.all == nil {
		l.all = l.vocabulary(l.Facts)
		for _, f := range l.Unanswered {
			l.all.add(f.Aspect)
		}
	}
	return l.all
}

var (
	// word matches a word of a script that has capitals.
	word = regexp.MustCompile(`[\p{Lu}\p{Ll}][\p{Lu}\p{Ll}\d_]*`)
	// actsAsName matches what follows an English sentence's first word when that is its subject.
	actsAsName = regexp.MustCompile(`^(?:['’]s| (?:also |only |now |still |never |\pL+ly )?` +
		`(?:is|was|had|did|can|will|may|offers|costs|charges|supports|provides|includes|sells|says|leads|has))\b`)
	// beforeVerb also matches an imperative's object, as in "Review backups", and so is not used on advice.
	beforeVerb = regexp.MustCompile(`^(?:, | and | or | (?:\pL+ly )?\p{Ll}+(?:[^s]s|ed)\b)`)
	// ordinary matches the first words that are no names though no finding has them.
	ordinary = regexp.MustCompile(`(?i)^(?:it|this|that|there|here|what|which|who|how|when|where|why|each|one|two|` +
		`three|four|five|six|seven|eight|nine|ten|n?either|no|none|nobody|every\pL*|any\pL*|some\pL*|let|our|their|its|` +
		`your|the|these|those|both|all|only|few|many|most|more|less|such|same|new|big|small|large|high|low|first|second|` +
		`third|next|last|for|from|with\pL*|in|on|at|by|of|to|if|as|among|between|beyond|against|like|unlike|since|once|` +
		`before|until|while|whereas|because|although|though|but|yet|and|so|then|thus|also|still|now|today|instead|` +
		`therefore|meanwhile|otherwise|yes|cost|price|risk|upkeep|` +
		`\pL{2,}(?:ing|tion|sion|ment|ity|ance|ence|ness|ship|age|ure|ly|ed|er|est|al|all|ive|ous|ful|ble|s))$`)
)

// checkNames refuses a proper name that is not among the known words. A name is told by its capitals. At the start
// of a sentence, and in German, those say little, and what passes here is left to the check of meaning.
// states says that the text is a whole statement, and so begins with what it is about.
func (l *Ledger) checkNames(text string, known vocabulary, states bool) error {
	language, _, _ := strings.Cut(l.task.GetLanguage(), "-")
	// The subjects have a check of their own.
	text = l.subjects.Replace(text, func(string) string { return "…" })
	for _, s := range sentence.Split(text) {
		for _, at := range word.FindAllStringIndex(s, -1) {
			w := s[at[0]:at[1]]
			letters := []rune(w)
			if len(letters) < 2 || known.has(w) || value.IsCurrency(w) {
				continue
			}
			isName := slices.ContainsFunc(letters[1:], func(r rune) bool { return unicode.IsUpper(r) || r == '_' })
			switch {
			case isName || !unicode.IsUpper(letters[0]):
			case !startsClause(s[:at[0]]):
				isName = language != "de"
			default:
				rest := s[at[1]:]
				inEnglish := states && (language == "" || language == "en")
				isSubject := actsAsName.MatchString(rest) || inEnglish && beforeVerb.MatchString(rest)
				isName = isSubject && !ordinary.MatchString(w) && !l.everyWord().has(w)
			}
			if isName {
				return fmt.Errorf("it names %s, which is not in its findings", w)
			}
		}
	}
	return nil
}

// startsClause reports whether a word after some text has a capital for its place alone.
func startsClause(before string) bool {
	before = strings.TrimRight(before, " \"'“‘(¿¡")
	return before == "" || strings.HasSuffix(before, ":") || strings.HasSuffix(before, ".")
}
