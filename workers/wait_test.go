package workers_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foray/foray/internal/runtime/llm"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

type payment struct {
	To string `json:"to"`
}

// bank records each call of its tool, with the action's id.
type bank struct {
	mu    sync.Mutex
	calls []string
}

func (b *bank) tool(after func(context.Context) error) workers.Tool {
	return workers.NewTool("pay", "Pay.", func(ctx context.Context, p payment) (string, error) {
		b.mu.Lock()
		b.calls = append(b.calls, p.To+" "+workers.ActionID(ctx))
		b.mu.Unlock()
		return "paid", after(ctx)
	})
}

func (b *bank) made() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.calls)
}

func succeeds(context.Context) error { return nil }

func pays(to ...string) (res response) {
	for _, name := range to {
		res.Calls = append(res.Calls, llm.Call{Name: "pay", Args: `{"to": "` + name + `"}`})
	}
	return res
}

func (r *rig) decide(w *forayv1.Wait, verdict forayv1.Verdict, text string) {
	r.task.Answered = append(r.task.Answered,
		&forayv1.Wait{ActionId: w.ActionId, Answer: &forayv1.Answer{Verdict: verdict, Text: text}})
}

func TestReviewRunsExactlyWhatWasApproved(t *testing.T) {
	t.Parallel()
	b := &bank{}
	tool := b.tool(succeeds)
	tool.Review = true
	r := newRig(t, agent, replies(pays("ann", "bob"), pays("bob"), says("done")), tool)
	waits := r.run().Waits
	if len(waits) != 2 || waits[0].Arguments != `{"to":"ann"}` || !waits[0].Required || len(b.made()) > 0 {
		t.Fatalf("it waits for %v, after the calls %q", waits, b.made())
	}
	r.decide(waits[0], forayv1.Verdict_VERDICT_APPROVED, "")
	r.decide(waits[1], forayv1.Verdict_VERDICT_REJECTED, "bob was paid in May")
	again := r.retry().Waits
	contains(t, r.last().Text(), "bob was paid in May")
	if len(again) != 1 || again[0].ActionId == waits[1].ActionId {
		t.Fatalf("the same call once more waits as %v", again)
	}
	r.decide(again[0], forayv1.Verdict_VERDICT_APPROVED, "")
	r.ends(r.retry(), "done", "")
	r.ends(r.retry(), "done", "")
	want := []string{"ann " + waits[0].ActionId, "bob " + again[0].ActionId}
	if !slices.Equal(b.made(), want) || len(r.Requests()) != 3 {
		t.Errorf("the calls are %q after %d requests, want %q", b.made(), len(r.Requests()), want)
	}
}

func TestAWaitShowsNoSecretOfItsWorker(t *testing.T) {
	t.Parallel()
	const secret = "the-key-to-the-bank"
	r := newRig(t, func(ctx context.Context, task *workers.Task) (workers.Result, error) {
		_, err := workers.Call[string](ctx, task, "pay", payment{"ann " + secret + " password=hunter22"})
		return workers.Result{}, err
	}, nil, (&bank{}).tool(succeeds))
	r.task.ReviewTools, r.cfg.Secrets = []string{"pay"}, []string{secret}
	if got := r.run().Waits[0].Arguments; got != `{"to":"ann [masked] password=hunter22"}` {
		t.Errorf("it shows %s", got)
	}
}

func TestACrashBetweenAnApprovalAndTheCallLosesNeither(t *testing.T) {
	t.Parallel()
	b, reached := &bank{}, make(chan struct{})
	var checks atomic.Int32
	tool := b.tool(succeeds)
	tool.Review, tool.Once = true, true
	tool.Preflight = func(ctx context.Context, _ json.RawMessage) error {
		if checks.Add(1) == 2 {
			close(reached)
			<-ctx.Done()
		}
		return ctx.Err()
	}
	r := newRig(t, agent, replies(pays("ann"), says("done")), tool)
	w, _ := r.worker()
	stop := r.serve(w)
	r.started = true
	wait := r.run().Waits[0]
	stop()

	r.decide(wait, forayv1.Verdict_VERDICT_APPROVED, "")
	r.task.Address.Attempt, r.started = 2, false
	r.crashWhen(reached)
	got := r.result()
	for got.Address.Attempt == 1 { // sent again by a worker that took over the first attempt's message
		got = r.result()
	}
	r.ends(got, "done", "")
	if !slices.Equal(b.made(), []string{"ann " + wait.ActionId}) || len(r.Requests()) != 2 {
		t.Errorf("the calls are %q after %d requests", b.made(), len(r.Requests()))
	}
}

func TestAnAttemptAfterAWaitRetracesFailuresToo(t *testing.T) {
	t.Parallel()
	b := &bank{}
	r := newRig(t, agent, replies(pays("ann"), response{
		Calls: []llm.Call{{Name: workers.AskPersonName, Args: `{"question":"Who?","default":"nobody"}`}},
	}, says("done")),
		b.tool(func(context.Context) error { return errors.New("closed") }), workers.AskPerson())
	w := r.run().Waits[0]
	if w.Kind != forayv1.WaitKind_WAIT_KIND_QUESTION || w.Text != "Who?" || w.DefaultAnswer != "nobody" {
		t.Fatalf("it waits for %v", w)
	}
	r.decide(w, forayv1.Verdict_VERDICT_ANSWERED, "the landlord")
	r.ends(r.retry(), "done", "")
	contains(t, r.last().Text(), "the landlord")
	if len(b.made()) != 1 || len(r.Requests()) != 3 {
		t.Errorf("the calls are %q after %d requests", b.made(), len(r.Requests()))
	}
}

func TestASwallowedWaitStillSuspendsAndLetsNoCallThrough(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(ctx context.Context, task *workers.Task) (workers.Result, error) {
		_, _ = workers.Call[string](ctx, task, "pay", payment{"ann"})
		text, _ := task.Ask(ctx, user("And now?"))
		return workers.Result{Text: "went on " + text}, nil
	}, replies(says("no")), (&bank{}).tool(succeeds))
	r.task.ReviewTools = []string{"pay"}
	got := r.run()
	if len(got.Waits) != 1 || got.Waits[0].Required || got.Output.GetText() != "" || len(r.Requests()) > 0 {
		t.Errorf("the result is %v after %d requests", got, len(r.Requests()))
	}
}

func TestAnInterruptedCallIsRepeatedUnlessItIsOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		once, crash bool
		calls       int
		code        string
	}{
		"a crash":         {crash: true, calls: 2},
		"once, a crash":   {once: true, crash: true, calls: 1, code: forayv1.CodeUnknownOutcome},
		"once, a timeout": {once: true, calls: 1, code: forayv1.CodeUnknownOutcome},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, called := &bank{}, make(chan struct{})
			tool := b.tool(func(ctx context.Context) error {
				if len(b.made()) > 1 {
					return nil
				}
				close(called)
				<-ctx.Done()
				return ctx.Err()
			})
			tool.Once = c.once
			if !c.crash {
				tool.Timeout = time.Millisecond
			}
			r := newRig(t, func(ctx context.Context, task *workers.Task) (workers.Result, error) {
				_, err := workers.Call[string](ctx, task, "pay", payment{"ann"})
				return workers.Result{}, err
			}, nil, tool)
			if c.crash {
				r.crashWhen(called)
			} else {
				r.dispatch()
			}
			first, second := r.result(), r.retry()
			<-called
			if made := b.made(); first.Failure.GetCode() != c.code || second.Failure.GetCode() != c.code ||
				len(made) != c.calls || made[0] != made[len(made)-1] {
				t.Errorf("the attempts failed with %v and %v, after the calls %q", first.Failure, second.Failure, made)
			}
		})
	}
}

func TestAOnceToolThatBreaksAfterItsEffectIsNotRepeated(t *testing.T) {
	t.Parallel()
	for cause, answer := range map[string]func() float64{
		"unsupported value": math.NaN,
		"oh no":             func() float64 { panic("oh no") },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			var paid atomic.Int32
			tool := workers.NewTool("pay", "Pay.", func(context.Context, payment) (float64, error) {
				paid.Add(1)
				return answer(), nil
			})
			tool.Once = true
			r := newRig(t, func(ctx context.Context, task *workers.Task) (workers.Result, error) {
				_, err := workers.Call[float64](ctx, task, "pay", payment{"ann"})
				return workers.Result{}, err
			}, nil, tool)
			r.fails(r.run(), cause)
			if again := r.retry(); again.Failure.GetCode() != forayv1.CodeUnknownOutcome || paid.Load() != 1 {
				t.Errorf("after %d calls the second attempt failed with %v", paid.Load(), again.Failure)
			}
		})
	}
}
