package e2e

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/mask"
	"github.com/foray/foray/internal/runtime/telemetry"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

var updateVectors = flag.Bool("update-vectors", false, "write proto/vectors/expected.json anew")

// given is proto/vectors/given.json.
type given struct {
	Task, Result, Announcement json.RawMessage
	Journal                    []json.RawMessage
	Arguments                  []string
	BlobSizes                  []int `json:"blob_sizes"`
	Secrets, Texts, Documents  []string
}

// TestVectors holds expected.json to what the Go kit does with given.json. The
// Python kit's tests hold it to the same file.
func TestVectors(t *testing.T) {
	t.Parallel()
	var in given
	data, err := os.ReadFile("../proto/vectors/given.json")
	must(t, err)
	must(t, json.Unmarshal(data, &in))

	encode := func(text []byte, into proto.Message) string {
		must(t, protojson.Unmarshal(text, into))
		wire, err := proto.MarshalOptions{Deterministic: true}.Marshal(into)
		must(t, err)
		return hex.EncodeToString(wire)
	}
	task, result := &forayv1.Task{}, &forayv1.Result{}
	var entries []*forayv1.JournalEntry
	var encoded, texts, documents []string
	for i, text := range in.Journal {
		entries = append(entries, &forayv1.JournalEntry{})
		encoded = append(encoded, encode(text, entries[i]))
	}
	messages := object{
		"task": encode(in.Task, task), "result": encode(in.Result, result), "journal": encoded,
		"announcement": encode(in.Announcement, &forayv1.Announcement{}),
	}
	for _, text := range in.Texts {
		texts = append(texts, mask.Text(text, in.Secrets...))
	}
	for _, doc := range in.Documents {
		documents = append(documents, string(mask.JSON([]byte(doc), in.Secrets...)))
	}
	got := observeWorker(t, task, in)
	maps.Copy(got,
		object{"messages": messages, "texts": texts, "documents": documents, "spans": projectSpans(t, task, entries, result)})

	var file bytes.Buffer
	out := json.NewEncoder(&file)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	must(t, out.Encode(got))
	const path = "../proto/vectors/expected.json"
	if *updateVectors {
		must(t, os.WriteFile(path, file.Bytes(), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if !bytes.Equal(want, file.Bytes()) {
		t.Error("the wire has changed, which breaks other kits (to see how: go test ./e2e -run TestVectors -update-vectors)")
	}
}

// observeWorker has a real worker do the task, and returns what reached the server.
func observeWorker(t *testing.T, task *forayv1.Task, in given) object {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	url, a := testenv.NATS(t), task.Address
	nc, err := nats.Connect(url)
	must(t, err)
	defer nc.Close()
	tap, err := nc.SubscribeSync("foray.>")
	must(t, err)
	must(t, nc.Flush())
	b, err := bus.Open(ctx, bus.Config{URL: url})
	must(t, err)
	defer b.Close()
	must(t, b.Prepare(ctx, a.Pool, []string{a.Kind}))
	must(t, b.Announcements(ctx, a.Pool, func(*forayv1.Announcement) {}))

	type anything struct {
		Value any `json:"value"`
	}
	echo := func(ctx context.Context, _ anything) (string, error) { return workers.ActionID(ctx), nil }
	w, err := workers.New(workers.Spec{
		Kind:  a.Kind,
		Tools: []workers.Tool{workers.NewTool("echo", "Names its call.", echo)},
		Run: func(ctx context.Context, t *workers.Task) (workers.Result, error) {
			for _, args := range in.Arguments {
				if _, err := workers.Call[string](ctx, t, "echo", json.RawMessage(args)); err != nil {
					return workers.Result{}, err
				}
			}
			return workers.Result{}, nil
		},
	}, workers.Config{Bus: b, Pool: a.Pool})
	must(t, err)
	var running sync.WaitGroup
	defer func() { cancel(); running.Wait() }()
	running.Go(func() { _ = w.Run(ctx) }) // a failure shows as a missing subject
	must(t, b.Dispatch(ctx, task))

	subjects := map[string]string{}
	for len(subjects) < 5 {
		msg, err := tap.NextMsgWithContext(ctx)
		must(t, err)
		subjects[strings.Split(msg.Subject, ".")[1]] = msg.Subject
	}
	j := journal.Open(b, a)
	must(t, j.Read(ctx))
	var calls []object
	for _, s := range j.Steps {
		calls = append(calls, object{
			"canonical": string(s.Intent.Request), "key": hex.EncodeToString(s.Intent.Key),
			"action_id": json.RawMessage(s.Outcome.Response),
		})
	}

	js, err := jetstream.New(nc)
	must(t, err)
	streams := observeStreams(ctx, t, js, a.Kind)
	consumer, err := js.Consumer(ctx, "FORAY_TASKS", a.Pool+"_"+a.Kind)
	must(t, err)
	c := consumer.CachedInfo().Config

	blobs := observeBlobs(ctx, t, b, js, in.BlobSizes)
	return object{"subjects": subjects, "calls": calls, "streams": streams, "blobs": blobs, "consumer": object{
		"durable_name": c.Durable, "filter_subject": c.FilterSubject, "ack_policy": c.AckPolicy, "ack_wait": c.AckWait,
		"max_ack_pending": c.MaxAckPending, "max_waiting": c.MaxWaiting, "max_deliver": c.MaxDeliver,
	}}
}

func observeStreams(ctx context.Context, t *testing.T, js jetstream.JetStream, kind string) object {
	streams := object{}
	for _, name := range []string{"FORAY_TASKS", "FORAY_RESULTS", "FORAY_BLOBS", "FORAY_JOURNAL_" + kind} {
		s, err := js.Stream(ctx, name)
		must(t, err)
		c := s.CachedInfo().Config
		streams[name] = object{
			"subjects": c.Subjects, "retention": c.Retention, "storage": c.Storage, "max_msgs_per_subject": c.MaxMsgsPerSubject,
		}
	}
	return streams
}

// observeBlobs stores a blob of each size, and returns its name and chunks.
func observeBlobs(ctx context.Context, t *testing.T, b *bus.Bus, js jetstream.JetStream, sizes []int) (blobs []object) {
	stored, err := js.Stream(ctx, "FORAY_BLOBS")
	must(t, err)
	for _, size := range sizes {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(i % 251)
		}
		name, err := b.PutBlob(ctx, data)
		must(t, err)
		info, err := stored.Info(ctx, jetstream.WithSubjectFilter("foray.blob."+name+".*"))
		must(t, err)
		chunks := map[string]int{}
		for subject := range info.State.Subjects {
			msg, err := stored.GetLastMsgForSubject(ctx, subject)
			must(t, err)
			chunks[subject] = len(msg.Data)
		}
		blobs = append(blobs, object{"name": name, "chunks": chunks})
	}
	return blobs
}

// projectSpans returns the spans of the journal's last delivery, ended with result.
func projectSpans(
	t *testing.T, task *forayv1.Task, entries []*forayv1.JournalEntry, result *forayv1.Result,
) (spans []object) {
	exporter := tracetest.NewInMemoryExporter()
	provider := telemetry.New(exporter, "")
	defer provider.Close()
	d := journal.Of(entries).Last()
	d.Emit(t.Context(), provider, task.Address, task.Traceparent, d.Ended, result)
	must(t, provider.ForceFlush(t.Context()))
	for _, s := range exporter.GetSpans() {
		attributes, links := object{}, []string{}
		for _, kv := range s.Attributes {
			attributes[string(kv.Key)] = kv.Value.AsInterface()
		}
		for _, link := range s.Links {
			links = append(links, link.SpanContext.SpanID().String())
		}
		spans = append(spans, object{
			"name": s.Name, "kind": fmt.Sprint(s.SpanKind), "trace": s.SpanContext.TraceID(),
			"id": s.SpanContext.SpanID(), "parent": s.Parent.SpanID(), "links": links, "attributes": attributes,
			"error": s.Status.Description, "unix_ms": []int64{s.StartTime.UnixMilli(), s.EndTime.UnixMilli()},
		})
	}
	return spans
}
