//go:build unix

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/demo/demomodel"
)

var freeze = flag.String("freeze", "", "record stored data as that of this `release`; see compat/freeze.sh")

// premises are a desk with the servers of one kind of store.
type premises struct {
	desk
	bus     bus.Config
	redis   string
	servers []*daemon
}

// storeFolders are the folders that each kind of store keeps.
var storeFolders = map[string][]string{"embedded": {"data"}, "redis": {"redis", "nats"}}

// openPremises starts a kind of store, on the data in an archive if one is named.
func openPremises(t *testing.T, kind, archive string) premises {
	p := premises{desk: newDesk(t).with("FORAY_USER=ann", "FORAY_DATA_DIR=data", "TZ=UTC")}
	p.bus.DataDir = filepath.Join(p.dir, "data")
	if kind == "redis" {
		// Plain commands, unlike a snapshot, load in any version of Redis or Valkey.
		p.servers = append(newNATS(p.desk, 1, ""), newRedis(p.desk, "redis", "aof-use-rdb-preamble no"))
	}
	if archive != "" {
		p.unpack(archive)
	}
	if kind == "redis" {
		p.bus.URL = "nats://" + p.servers[0].start().at("clients")()
		p.redis = "redis://" + p.servers[1].start().at("clients")()
		p.desk = p.with("FORAY_NATS="+p.bus.URL, "FORAY_REDIS="+p.redis)
	}
	return p
}

// TestRecordRelease stores runs of the demo in every state, and keeps them with
// what this build prints about them.
func TestRecordRelease(t *testing.T) {
	if *freeze == "" {
		t.Skip("only compat/freeze.sh runs this")
	}
	for kind, folders := range storeFolders {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p, h := openPremises(t, kind, ""), newHold(1)
			m := newModel(t, demomodel.Reader())
			p.run(0, "demo", "--id", "first", m.flags())
			p.run(0, "pin", "first", "Alderslot", "hosted", pinned, "--note", "Told to us")
			p.run(3, "demo", "--id", "second", "--week", "2", m.flags())
			p.run(0, "fork", "first", "--id", "fork", "--aspect", "Are text reminders sent?", m.flags())
			p.run(4, "demo", "--id", "waiting", "--review-kind", "report", m.flags())
			p.run(0, "schedule", "add", "weekly", "--cron", "0 9 * * mon", "--time-zone", "Europe/Berlin",
				"--subject", "Alderslot=alderslot.example", "--aspect", "Does it offer single sign-on?")

			slow := newModel(t, h.at(asks(demomodel.Check, "Brindlebook"), demomodel.Reader()))
			killed := p.start("demo", "--id", "killed", "--no-memory", slow.flags())
			killed.await(h.reached)
			killed.awaitSaying("summarize-alderslot done")
			killed.kill()
			h.release()

			for _, command := range readings() {
				p.write(printedBy(command), p.run(0, strings.Fields(command)).stdout.String())
			}
			for _, server := range p.servers {
				server.kill()
			}
			p.pack(filepath.Join("..", "compat", *freeze, kind+".tar.gz"), append(folders, "printed"))
		})
	}
}

// pack archives folders of the desk, without owners or times.
func (d desk) pack(archive string, folders []string) {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	out := tar.NewWriter(zipped)
	for _, folder := range folders {
		must(d.t, fs.WalkDir(os.DirFS(d.dir), folder, func(name string, e fs.DirEntry, err error) error {
			if err != nil || e.IsDir() {
				return err
			}
			data := []byte(d.read(name))
			d.wantAnonymous(name, data)
			must(d.t, out.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data))}))
			_, err = out.Write(data)
			return err
		}))
	}
	must(d.t, out.Close())
	must(d.t, zipped.Close())
	if packed.Len() > 500<<10 {
		d.t.Fatalf("%s would have %d bytes, too many to keep for every release", archive, packed.Len())
	}
	if !d.t.Failed() {
		must(d.t, os.WriteFile(archive, packed.Bytes(), 0o644))
	}
}

var gzipInBase64 = regexp.MustCompile(`H4sI[\w+/]+=*`)

// wantAnonymous requires that data names no folder, user or host of this
// machine, nor does anything that is compressed within it.
func (d desk) wantAnonymous(name string, data []byte) {
	home, _ := os.UserHomeDir()
	checkout, _ := filepath.Abs("..")
	host, _ := os.Hostname()
	me, err := user.Current()
	must(d.t, err)
	traces := []string{d.dir, filepath.Clean(os.TempDir()) + "/", home + "/", checkout}
	for _, word := range []string{host, me.Username} {
		// A short word turns up by chance, so it counts as a whole string of protobuf or JSON.
		traces = append(traces, string(rune(len(word)))+word, `"`+word+`"`)
	}
	for _, trace := range traces {
		if trace != "//" && bytes.Contains(data, []byte(trace)) {
			d.t.Errorf("%s holds %q", name, trace)
		}
	}
	const magic = "\x1f\x8b\x08"
	streams := bytes.Split(data, []byte(magic))[1:]
	for _, encoded := range gzipInBase64.FindAll(data, -1) {
		decoded, _ := base64.StdEncoding.AppendDecode(nil, encoded) // as far as it goes
		streams = append(streams, bytes.TrimPrefix(decoded, []byte(magic)))
	}
	for _, stream := range streams {
		if r, err := gzip.NewReader(io.MultiReader(strings.NewReader(magic), bytes.NewReader(stream))); err == nil {
			inner, _ := io.ReadAll(r) // other data follows it
			d.wantAnonymous(name, inner)
		}
	}
}

func (d desk) unpack(archive string) {
	file, err := os.Open(archive)
	must(d.t, err)
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	must(d.t, err)
	in := tar.NewReader(zipped)
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(d.t, err)
		data, err := io.ReadAll(in)
		must(d.t, err)
		d.write(header.Name, string(data))
	}
}
