package passage

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/token"
)

// topic is a matter that vendors give a page of its own, under a name that a question seldom uses.
type topic struct {
	// asked holds the stems that put a question under the topic, and named those that its page goes by.
	asked, named []string
}

func newTopic(asked, named string) *topic { return &topic{token.Stems(asked), token.Stems(named)} }

var pricing = newTopic(
	"price cost fee cheap cheapest expensive pay discount preis preise kosten kostet prix tarif tarifs coûte coût "+
		"precio precios cuesta prezzo preço prijs 料金 価格 价格 费用",
	"price plan rate cost fee subscription edition preis preise preisliste tarife prix tarif tarifs offres precio "+
		"precios planes tarifas prezzi preços planos prijzen 料金 価格 价格 定价")

var topics = []*topic{
	pricing,
	newTopic("security secure sso saml soc iso encrypt encryption hipaa certification certified compliant compliance",
		"security trust compliance sicherheit sécurité seguridad"),
	newTopic("privacy gdpr dpa subprocessors dsgvo rgpd", "privacy gdpr dpa datenschutz confidentialité privacidad"),
	newTopic("refund cancel terminate termination liability warranty governing", "terms legal tos agreement agb cgv"),
	newTopic("founded founder headquarters headquartered employees ceo", "about company imprint impressum"),
}

func (t *topic) isAskedIn(stems []string) bool { return shared(stems, t.asked) > 0 }

// minLabelShare is how much of a label must be about a question. Below it, the label only has a word in common.
const minLabelShare = 1.0 / 3

// Likelihood rates, before a page is read, how likely it is to answer a question. labels are what
// the page goes by: the name in its address, and the text of each link to it. Zero means no sign of it.
func Likelihood(question, subject string, labels []string) (best float64) {
	asked := contentStems(question, subject)
	var named []string
	for _, t := range topics {
		if t.isAskedIn(asked) {
			named = append(named, t.named...)
		}
	}
	for _, label := range labels {
		stems := contentStems(label, subject)
		share := float64(shared(stems, slices.Concat(asked, named))) / float64(max(1, len(stems)))
		if share < minLabelShare {
			continue
		}
		// The topic's own page counts for more than one that has a word of the question.
		score := float64(shared(stems, asked)) + 1.5*float64(min(1, shared(stems, named)))
		best = max(best, score*share)
	}
	return best
}

// SpeaksTo reports whether a text has most of a question's words and, if a price is asked for, an amount of money.
func SpeaksTo(question, subject, text string) bool {
	asked := contentStems(question, subject)
	found := token.Stems(text)
	if pricing.isAskedIn(asked) {
		if !value.HasMoney(text) {
			return false
		}
		found = append(found, pricing.asked...)
	}
	return 2*shared(asked, found) > len(asked)
}

// contentStems returns the distinct stems of the words that carry a text's meaning. Numbers are mostly dates and ids.
func contentStems(text, subject string) (stems []string) {
	for _, word := range contentWords(text, token.Split(subject)) {
		stem := token.Stem(word)
		if strings.Trim(word, "0123456789") != "" && !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	return stems
}

// shared counts the stems that are also among others.
func shared(stems, others []string) (n int) {
	for _, stem := range stems {
		if slices.Contains(others, stem) {
			n++
		}
	}
	return n
}
