package evidence_test

import (
	"testing"

	"github.com/foray/foray/internal/domain/evidence"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAPlanOwnsItsCardsHoweverThePageCallsThem(t *testing.T) {
	t.Parallel()
	var quotes []*forayv1.Evidence
	for _, card := range []string{"Pro", "Pro Plan", "Pro+", "Team Plan"} {
		quotes = append(quotes, &forayv1.Evidence{Quote: card, Place: &forayv1.Place{Card: card}})
	}
	about := evidence.AboutRow(quotes, "Pro", evidence.Peers(quotes, "Pro"))
	if len(about) != 2 || about[1].Quote != "Pro Plan" {
		t.Errorf("the quotes about Pro are %v", about)
	}
}
