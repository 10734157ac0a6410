package deliver_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/kinds/deliver"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/workertest"
)

const (
	report  = forayv1.SendContent_SEND_CONTENT_REPORT
	changes = forayv1.SendContent_SEND_CONTENT_CHANGES
	waits   = forayv1.SendContent_SEND_CONTENT_WAITS
	alerts  = forayv1.SendContent_SEND_CONTENT_ALERTS

	secretPath = "/services/T1/B2/veryprivatepath"
	// hangUp, as a reply, closes the connection without a word.
	hangUp = -1
)

var signingKey = "whsec_" + strings.Repeat("a1+/", 10)

// rig is a worker with one destination, and the receiver behind it.
type rig struct {
	t     *testing.T
	bench *workertest.Bench

	mu sync.Mutex
	// replies are the codes that the next messages get. After them, all are accepted.
	replies []int
	got     []received
}

type received struct {
	header http.Header
	body   string
}

// newRig serves a trusted destination, unless change says otherwise.
func newRig(t *testing.T, kind string, change func(*destination.Destination), replies ...int) *rig {
	r := &rig{t: t, replies: replies}
	d := &destination.Destination{Name: "there", Type: kind, Trusted: true, Secret: signingKey}
	if kind == destination.Email {
		d.Server = r.serveMail()
		d.TLS = destination.NoTLS
		d.From = &mail.Address{Name: "Foray, the Ünit", Address: "foray@example.com"}
		d.To = []*mail.Address{{Address: "ann@example.com"}}
	} else {
		server := httptest.NewServer(r)
		t.Cleanup(server.Close)
		d.URL = server.URL + secretPath
	}
	if change != nil {
		change(d)
	}
	cfg := destination.DeliveryConfig{Destinations: []*destination.Destination{d}, PublicURL: "https://foray.example"}
	cfg.ReplyAddress = func(_, wait string, _ bool, _ string) string { return "foray+" + wait + "@example.com" }
	spec := deliver.New(cfg)
	spec.Tools[1].Tries = 2
	r.bench = workertest.New(t, spec, workers.Config{Secrets: deliver.Secrets(cfg)})
	return r
}

func untrusted(d *destination.Destination) { d.Trusted = false }

func (r *rig) receive(header http.Header, body []byte) (reply int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got = append(r.got, received{header, string(body)})
	if len(r.replies) > 0 {
		reply, r.replies = r.replies[0], r.replies[1:]
	}
	return reply
}

func (r *rig) received() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	switch reply := r.receive(req.Header, body); reply {
	case 0:
		_, _ = io.WriteString(w, "ok")
	case hangUp:
		panic(http.ErrAbortHandler)
	default:
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, "cannot POST "+req.URL.Path, reply)
	}
}

// serveMail speaks just enough SMTP to fail at a chosen point. It knows no mailbox named gone.
func (r *rig) serveMail() (address string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(r.t, err)
	r.t.Cleanup(func() { _ = l.Close() })
	session := func(c *textproto.Conn) {
		defer c.Close()
		for reply := 220; reply != hangUp && c.PrintfLine("%d so it is", reply) == nil; {
			line, err := c.ReadLine()
			reply = 250
			switch {
			case err != nil, line == "QUIT":
				return
			case strings.HasPrefix(line, "RCPT TO:<gone@"):
				reply = 550
			case line == "DATA":
				_ = c.PrintfLine("354 go on")
				body, _ := c.ReadDotBytes()
				if scripted := r.receive(nil, body); scripted != 0 {
					reply = scripted
				}
			}
		}
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go session(textproto.NewConn(conn))
		}
	}()
	return l.Addr().String()
}

// task is an attempt at sending something of a run.
func task(attempt int32, content forayv1.SendContent, run *forayv1.Run) *forayv1.Task {
	encoded, _ := proto.Marshal(run)
	return &forayv1.Task{
		Address: &forayv1.Address{TaskId: "send_" + content.String(), Attempt: attempt},
		Grant:   &forayv1.Amount{},
		Brief: &forayv1.Brief{
			Outgoing: &forayv1.Outgoing{Send: &forayv1.Send{Destination: "there", Content: content}, Run: encoded},
		},
	}
}

// send requires a task to send one message, and returns it with its action id.
func (r *rig) send(task *forayv1.Task) (received, string) {
	r.t.Helper()
	before := len(r.received())
	result := r.bench.Run(task)
	if got := r.received(); result.Failure != nil || len(got) != before+1 {
		r.t.Fatalf("%d messages, and the result %v", len(got)-before, result)
	}
	return r.received()[before], result.Output.Text
}

// matrix is a finished run in which each subject gives one answer, and has changed it.
func matrix(question, answer string, subjects ...string) *forayv1.Run {
	run := &forayv1.Run{
		Id:     "week-2",
		Since:  "week-1",
		Status: forayv1.RunStatus_RUN_STATUS_COMPLETE,
		Model:  "openai/x",
		Sites:  map[string]string{},
		Study:  &forayv1.Study{Goal: "Compare diaries", Aspects: []*forayv1.Aspect{{Question: question}}},
	}
	for _, name := range subjects {
		finding := func(value string) *forayv1.Finding {
			return &forayv1.Finding{
				Subject: name, Aspect: question, Value: value, Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED,
				Evidence: []*forayv1.Evidence{{Quote: "It is " + value + " now.", Url: "https://vendor.example/415-555-0188"}},
			}
		}
		run.Study.Subjects = append(run.Study.Subjects, &forayv1.Subject{Name: name})
		run.Sites[name] = "https://vendor.example"
		run.Findings = append(run.Findings, finding(answer))
		run.Changes = append(run.Changes, &forayv1.Change{Before: finding("$12"), After: finding(answer)})
	}
	return run
}

func prices() *forayv1.Run { return matrix("Price?", "$15", "Acme", "1Password") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q in …%.200s", part, text[max(0, i-100):])
		}
	}
}
