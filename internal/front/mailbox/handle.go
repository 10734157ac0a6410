package mailbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/kinds/deliver"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	via = "mail"
	// maxTags bounds what one message can try.
	maxTags = 10
)

func refuse(err error) error { return connect.NewError(connect.CodeInvalidArgument, err) }

var errAutomatic = refuse(errors.New("it is an automatic message, a bounce or a list's"))

// handle does what a message asks, and reports whether it was sent to a secret address.
func (r *Reader) handle(ctx context.Context, raw []byte) (ours bool, _ error) {
	l, err := parse(raw)
	if err != nil {
		r.Logger.Info("ignored an e-mail that cannot be read")
		return false, nil //nolint:nilerr // another look would not read it either
	}
	var tags []string
	for _, address := range l.recipients {
		if tag := r.Team.Mailbox.Tag(address); tag != "" && !slices.Contains(tags, tag) && len(tags) < maxTags {
			tags = append(tags, tag)
		}
	}
	for _, tag := range tags {
		known, err := r.handleTag(ctx, l, tag)
		if err != nil {
			return false, err
		}
		ours = ours || known
	}
	if !ours {
		r.Logger.Info("ignored an e-mail to no secret address", "from", l.from, "message_id", l.id)
	}
	return ours, nil
}

func (r *Reader) handleTag(ctx context.Context, l letter, tag string) (known bool, _ error) {
	in := &forayv1.Inbound{
		Key: fmt.Sprintf("mail-%.12x", sha256.Sum256([]byte(tag+" "+l.identity))), Via: via,
		Detail: fmt.Sprintf("message %s, which says it is from %s", l.id, l.from),
	}
	for _, d := range r.Notified {
		for _, to := range d.To {
			if locator, ok := r.Key.Verify(tag, to.Address); ok {
				return true, r.reply(ctx, reply{l, locator, d, to}, in)
			}
		}
	}
	study, err := r.Accounts.StudyAt(ctx, tag)
	if err != nil || study == "" {
		return false, err
	}
	return true, r.start(ctx, l, study, in)
}

// start runs a saved study. The address is all the proof there is, so the run is not put down to any person.
func (r *Reader) start(ctx context.Context, l letter, study string, in *forayv1.Inbound) error {
	in.User = "mail:" + study
	caller := service.Caller{Name: in.User, Role: service.Mail, Via: via, Studies: []string{study}}
	outcome, err := r.Accounts.Once(ctx, in, func(*forayv1.Inbound) (string, error) {
		if l.automatic {
			return "", errAutomatic
		}
		res, err := r.API.RunStudy(service.As(ctx, caller), &forayv1.RunStudyRequest{Name: study, IdempotencyKey: in.Key})
		return res.GetRun().GetId(), err
	})
	if err == nil && !outcome.Repeated {
		r.Logger.Info("an e-mail asked for a saved study", "study", study, "run_id", outcome.RunID, "error", outcome.Refusal)
	}
	return err
}

// reply is a message to the address that one recipient of a notice was given.
type reply struct {
	letter
	locator     string
	destination *destination.Destination
	recipient   *mail.Address
}

func (r *Reader) reply(ctx context.Context, m reply, in *forayv1.Inbound) error {
	in.User = r.Team.NameAt(strings.ToLower(m.recipient.Address))
	caller, denial := r.Accounts.Named(ctx, in.User, via)
	if denial != nil && !service.Refused(denial) {
		return denial
	}
	asThem := service.As(ctx, caller)
	if denial == nil {
		if err := r.locate(asThem, m.locator, in); err != nil {
			return err
		}
	}
	var taken string
	outcome, err := r.Accounts.Once(ctx, in, func(first *forayv1.Inbound) (_ string, err error) {
		switch {
		case m.automatic:
			return "", errAutomatic
		case !strings.EqualFold(m.from, m.recipient.Address):
			return "", refuse(fmt.Errorf("it came from %.100q, and only %s may reply to that notice",
				m.from, m.recipient.Address))
		case denial != nil:
			return "", denial
		case first.WaitId == "":
			return "", refuse(errors.New("what the notice showed no longer waits: it has been answered, or has changed"))
		}
		taken, err = r.answer(asThem, m, first)
		return first.RunId, err
	})
	if err != nil || outcome.Repeated || m.automatic {
		return err
	}
	if outcome.Refusal != "" {
		taken = "Your reply was not taken: " + outcome.Refusal + "."
	}
	r.sendReceipt(ctx, m, taken)
	return nil
}

// locate gives in the open wait that a locator stands for, if there is one.
func (r *Reader) locate(ctx context.Context, locator string, in *forayv1.Inbound) error {
	open, err := r.API.ListWaits(ctx, &forayv1.ListWaitsRequest{})
	if err != nil {
		return err
	}
	keys := map[string]string{}
	for _, w := range open.Waits {
		if keys[w.RunId] == "" {
			part, err := r.API.GetRunPart(ctx, &forayv1.GetRunPartRequest{RunId: w.RunId})
			if err != nil {
				return err
			}
			keys[w.RunId] = part.Run.Key
		}
		if key := keys[w.RunId]; locator == r.Key.Locator(key, w.Id, true) || locator == r.Key.Locator(key, w.Id, false) {
			in.RunId = w.RunId
			in.WaitId = w.Id
			return nil
		}
	}
	return nil
}

// answer closes the wait that a reply was tied to, and says how the reply was read.
func (r *Reader) answer(ctx context.Context, m reply, in *forayv1.Inbound) (taken string, _ error) {
	res, err := r.API.GetRun(ctx, &forayv1.GetRunRequest{RunId: in.RunId})
	if err != nil {
		return "", err
	}
	waits := slices.Concat(res.Run.Waits, res.Run.Answered)
	i := slices.IndexFunc(waits, func(w *forayv1.Wait) bool { return w.Id == in.WaitId })
	if i < 0 {
		return "", refuse(errors.New("what the notice showed no longer waits"))
	}
	req := &forayv1.AnswerWaitRequest{RunId: in.RunId, WaitId: in.WaitId, IdempotencyKey: in.Key}
	req.Verdict, req.Text, err = answerOf(m.letter, waits[i], m.locator == r.Key.Locator(res.Run.Key, in.WaitId, true))
	if err != nil {
		return "", refuse(err)
	}
	_, err = r.API.AnswerWait(ctx, req)
	taken = fmt.Sprintf("You %s %s of run %s", enum.Word(req.Verdict), in.WaitId, in.RunId)
	return display.Join(": ", taken, req.Text), err
}

// sendReceipt writes to the notice's recipient, and never to whoever the reply says it is from.
func (r *Reader) sendReceipt(ctx context.Context, m reply, text string) {
	to := *m.destination
	to.To = []*mail.Address{m.recipient}
	subject := m.subject
	if !strings.HasPrefix(strings.ToLower(subject), "re:") {
		subject = "Re: " + subject
	}
	if err := deliver.Tell(ctx, &to, deliver.Note{Title: subject, Lines: []string{text}, InReplyTo: m.id}); err != nil {
		r.Logger.Warn("cannot tell someone what came of their reply", "to", m.recipient.Address, "error", err)
	}
}
