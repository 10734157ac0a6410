package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/enum"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	sendChanges = forayv1.SendContent_SEND_CONTENT_CHANGES
	sendWaits   = forayv1.SendContent_SEND_CONTENT_WAITS
	sendAlerts  = forayv1.SendContent_SEND_CONTENT_ALERTS
)

// isNotification reports whether a send tells of waits or alerts, and not of results.
func isNotification(send *forayv1.Send) bool {
	return send.Content == sendWaits || send.Content == sendAlerts
}

// hasSends reports whether the study or the operator wants anything sent.
func (s *State) hasSends() bool { return len(s.study.Deliver)+len(s.created.Notify) > 0 }

// addSends adds a task for each of the run's sends that match.
func (b *Batch) addSends(about []string, match func(*forayv1.Send) bool) {
	s := b.s
	var specs []*forayv1.TaskSpec
	for _, send := range slices.Concat(s.study.Deliver, s.created.Notify) {
		if match(send) {
			specs = append(specs, &forayv1.TaskSpec{
				Id: fmt.Sprint("send_", len(s.outbox)+len(specs)+1), Kind: KindDeliver, Send: send, About: about,
				Brief: fmt.Sprintf("Send the %s to %s.", enum.Word(send.Content), send.Destination),
			})
		}
	}
	if len(specs) > 0 {
		b.addTasks(specs...)
	}
}

// notify plans the notifications that are due, and dispatches all sends.
func (b *Batch) notify() {
	s := b.s
	if !s.hasSends() {
		return
	}
	b.renewDrafts()
	b.addNotifications(sendAlerts, s.alerts[s.alertsNotified:])
	// A send may need approval, which is a wait to tell of.
	b.dispatchSends()
	if s.waitsDueForNotification() {
		b.addNotifications(sendWaits, s.unnotifiedWaits())
		b.dispatchSends()
	}
}

func (b *Batch) addNotifications(content forayv1.SendContent, about []string) {
	if len(about) > 0 {
		b.addSends(about, func(send *forayv1.Send) bool { return send.Content == content })
	}
}

// waitsDueForNotification lets waits that open one after another share a
// notification. The next is due when those of the last are answered, or nothing runs.
func (s *State) waitsDueForNotification() bool {
	return len(s.unanswered) > 0 && (s.unanswered[0].number > s.waitsNotified || s.working == 0)
}

// unnotifiedWaits returns the ids of the open waits that nobody has been told of.
func (s *State) unnotifiedWaits() (ids []string) {
	for _, w := range s.unanswered {
		// To tell of a notification's own wait would take another notification, without end.
		aboutNotification := w.task != nil && w.task.spec.Send.GetContent() == sendWaits
		if w.number > s.waitsNotified && len(ids) < maxWaitsShown && !aboutNotification {
			ids = append(ids, w.Id)
		}
	}
	return ids
}

func (b *Batch) dispatchSends() {
	for _, t := range b.s.outbox {
		if b.s.dispatching() {
			b.offer(t)
		}
	}
}

// conclude ends the research, and plans the sending of its results.
func (b *Batch) conclude() {
	s := b.s
	b.emit(&forayv1.Event{Event: &forayv1.Event_Concluded{Concluded: s.researchOutcome()}})
	changed := sync.OnceValue(s.hasChanges) // it compares every cell and page, and most runs send no changes
	b.addSends(nil, func(send *forayv1.Send) bool {
		return !isNotification(send) && (send.Content != sendChanges || changed()) && s.sameSend(send) == nil
	})
	for _, send := range s.study.Deliver {
		var format string
		switch {
		case send.Content == sendChanges && !changed() && s.created.Since == "":
			format = "The run is compared with no earlier one (--since), so no changes were sent to %s."
		case send.Content == sendChanges && !changed():
			format = "There is no change from an earlier run, so none was sent to %s."
		case s.sameSend(send) != nil:
			format = "A resume found nothing new, so it sent nothing to %s " +
				"(to send all the same, fork the run with --deliver)."
		default:
			continue
		}
		b.Notice(fmt.Sprintf(format, send.Destination))
	}
}

func (s *State) hasChanges() bool { return len(s.changes()) > 0 || s.hasImportantEdit() }

type digest [sha256.Size]byte

// digest sums up what a reader would learn from the concluded research.
func (s *State) digest() digest {
	run := &forayv1.Run{Findings: s.findings(true)}
	s.describeBrief(run)
	text := fmt.Appendf(nil, "%q %d %t", s.study.Goal, s.concluded.Status, len(run.Takeaways) > 0)
	for _, f := range run.Findings {
		text = fmt.Appendf(text, " %q %q %d %q", f.Subject, f.Aspect, f.Status, f.Value)
	}
	edits, _ := s.PageChanges()
	for _, c := range edits {
		text = fmt.Appendf(text, " %q %q %q", c.Url, c.Before, c.After)
	}
	return sha256.Sum256(text)
}

// sameSend returns the task that a new one for a send would repeat, or nil. That
// is the send's latest task, if it had today's results and they arrived, may
// have arrived, or were rejected by a person.
func (s *State) sameSend(send *forayv1.Send) *task {
	for _, t := range slices.Backward(s.outbox) {
		if !proto.Equal(t.spec.Send, send) || t.outdated {
			continue
		}
		if t.results == s.results && (t.status == done || t.inDoubt() || t.rejectedByUser()) {
			return t
		}
		return nil
	}
	return nil
}

// inDoubt reports whether a send that has ended may or may not have arrived.
func (t *task) inDoubt() bool {
	return t.code == forayv1.CodeUnknownOutcome || t.code == forayv1.CodeRevoked
}

// allDelivered reports whether the results reached every destination that a person did not rule out.
func (s *State) allDelivered() bool {
	return !slices.ContainsFunc(s.outbox, func(t *task) bool {
		return t.undelivered() || t.inDoubt() && s.sameSend(t.spec.Send) == t
	})
}

// sendNotice says what became of a send that did not go out.
func sendNotice(t *task) string {
	return fmt.Sprintf("Sending the %s to %s: %s.", enum.Word(t.spec.Send.Content), t.spec.Send.Destination, t.err)
}

// undelivered reports whether a send of results went wrong. One that a person rejected did not.
func (t *task) undelivered() bool {
	return t.role == Sending && !t.replaced && t.ended() && t.status != done && !t.rejectedByUser()
}

func (t *task) rejectedByUser() bool {
	return slices.ContainsFunc(t.asked, func(w *wait) bool {
		return w.Answer.GetVerdict() == rejected && !w.Answer.Expired
	})
}

// outgoing returns what a task of StageDelivery is to send.
func (s *State) outgoing(t *task) *forayv1.Outgoing {
	out := &forayv1.Outgoing{Send: t.spec.Send}
	run := s.Summary()
	switch t.spec.Send.Content {
	case sendAlerts:
		out.Alerts = t.spec.About
	case sendWaits:
		for _, id := range t.spec.About {
			out.Waits = append(out.Waits, s.waitByID[id].Wait)
			if s.waitByID[id].Kind == waitPlan {
				out.Plan = Editable(s.View())
			}
		}
	default:
		run = s.concludedView()
	}
	run.Waits = nil
	// This cannot fail: all of the run has been through the log.
	out.Run, _ = proto.MarshalOptions{Deterministic: true}.Marshal(run)
	return out
}

// concludedView returns the run as it stood when its research ended, so that
// every attempt of a send has the same to say.
func (s *State) concludedView() *forayv1.Run {
	run := s.View()
	run.Status = run.Research
	run.FinishedAt = timestamppb.New(s.concludedAt)
	run.Tasks = slices.DeleteFunc(run.Tasks, func(t *forayv1.TaskState) bool { return StageOf(t.Spec) == StageDelivery })
	run.Hints = nil
	run.Receipts = nil
	run.Answered = nil
	return run
}

func (t *task) receipt() *forayv1.Receipt {
	r := &forayv1.Receipt{Send: t.spec.Send, TaskId: t.spec.Id, Reason: t.err, ActionId: t.output.GetText()}
	for _, w := range t.asked {
		if w.ActionId != "" {
			r.ActionId = w.ActionId
		}
	}
	switch {
	case t.status == done:
		r.Status = forayv1.SendStatus_SEND_STATUS_SENT
	case t.status == suspended:
		r.Status = forayv1.SendStatus_SEND_STATUS_WAITING
	case !t.ended():
		r.Status = forayv1.SendStatus_SEND_STATUS_PENDING
	case t.inDoubt():
		r.Status = forayv1.SendStatus_SEND_STATUS_UNKNOWN
	case t.code == forayv1.CodeRejected || t.rejectedByUser():
		r.Status = forayv1.SendStatus_SEND_STATUS_REJECTED
	default:
		r.Status = forayv1.SendStatus_SEND_STATUS_FAILED
	}
	return r
}
