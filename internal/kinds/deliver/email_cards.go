package deliver

import (
	"context"
	"errors"
	"fmt"
	"net/mail"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/config/team"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/workers"
)

// emailCardBytes bounds the details of one wait.
const emailCardBytes = 20_000

// emailCard is the mail about one wait. It lacks the address to reply
// to, which is a secret: any reader of the run may see a call's arguments.
type emailCard struct {
	Subject string   `json:"subject"`
	Text    []string `json:"text"`
	// Run is the run's key, and Wait the wait's id.
	Run  string `json:"run"`
	Wait string `json:"wait"`
	// Whole says that the text has all that an approval would allow.
	Whole bool `json:"whole"`
}

func (m *message) emailCards(d digest) (cards []emailCard) {
	for _, c := range m.answerable {
		details, whole := c.fit(emailCardBytes)
		text := append([]string{team.ReplyMarker, "", d.title, d.intro[0] + " · " + c.heading, ""}, details...)
		text = append(text, "")
		switch {
		case c.question && len(c.choices) > 0 && whole:
			text = append(text, "Reply with your answer in one paragraph, or with the number of a choice.")
		case c.question:
			text = append(text, "Reply with your answer in one paragraph.")
		case whole:
			text = append(text, `Reply with the one word "approve", or with "reject" and your reason.`)
		default:
			text = append(text, `To approve it, open it in foray. Or reply with "reject" and your reason.`)
		}
		text = append(text, "The address that your reply goes to is yours alone, so do not pass this mail on.")
		if more := len(m.out.Waits) - len(m.answerable); more > 0 {
			text = append(text, fmt.Sprintf("The run has %s with no such mail.", display.Count(more, "more wait")))
		}
		subject := subjectOf(d.title) + " (" + c.ID + ")"
		cards = append(cards, emailCard{subject, append(text, m.emailFooter(d)), c.RunKey, c.ID, whole})
	}
	return cards
}

// sendCards sends each recipient a mail of their own for each wait. Once one has gone,
// a second try would repeat it, so those that then fail are only named.
func (call emailCall) sendCards(
	ctx context.Context, d *destination.Destination, id string, replyTo destination.ReplyAddress,
) (missed []string, _ error) {
	delivered := 0
	// failure is the last one, unless an earlier mail may have arrived.
	var failure error
	for i, to := range d.To {
		one := *d
		one.To = []*mail.Address{to}
		for _, c := range call.Cards {
			single := emailCall{From: call.From, To: []string{formatAddress(to)}, Subject: c.Subject, Text: c.Text}
			single.replyTo = replyTo(c.Run, c.Wait, c.Whole, to.Address)
			_, err := single.send(ctx, &one, fmt.Sprintf("%s.%s.%d", id, c.Wait, i+1))
			if err == nil {
				delivered++
				continue
			}
			if failed, ok := errors.AsType[*workers.ToolError](err); ok && failed.Transient && delivered+len(missed) == 0 {
				return nil, err
			}
			if !mayHaveArrived(failure) {
				failure = err
			}
			missed = append(missed, fmt.Sprintf("%s, about %s (%v)", to.Address, c.Wait, err))
		}
	}
	if delivered == 0 {
		return nil, failure
	}
	return missed, nil
}
