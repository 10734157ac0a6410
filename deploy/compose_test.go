//go:build linux

package deploy_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/testenv"
)

type service struct {
	Build       tree
	Command     []string
	Environment map[string]*string
	Networks    tree
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
}

// composeConfig has Compose resolve the file, for which it needs no engine.
func composeConfig(t *testing.T, env ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Program(t, "docker-compose"),
		"--file", "compose/compose.yaml", "--env-file", os.DevNull, "config", "--format", "json")
	cmd.Env = append(env, "HOME="+t.TempDir())
	return cmd
}

func (s service) unit(t *testing.T, name string, w *world) unit {
	u := unit{host: name, argv: s.Command, env: map[string]string{}, files: map[string]string{}}
	if s.Build != nil {
		u.argv = slices.Insert(u.argv, 0, "foray")
	}
	for name, value := range s.Environment {
		if value != nil {
			u.env[name] = *value
		}
	}
	for _, v := range s.Volumes {
		if v.Type != "bind" {
			u.folders = append(u.folders, v.Target)
			continue
		}
		u.folders, u.files[v.Target] = append(u.folders, path.Dir(v.Target)), read(t, v.Source)
		if path.Base(v.Target) == "settings.yaml" {
			u.files[v.Target] = w.settings()
		}
	}
	return u
}

func TestComposeCommandsCompleteARun(t *testing.T) {
	t.Parallel()
	if out, err := composeConfig(t).CombinedOutput(); err == nil || !strings.Contains(string(out), "FORAY_TOKEN") {
		t.Errorf("Compose must ask for a token: %s", out)
	}
	w, m, token := newWorld(t), newMachine(t), rand.Text()
	var project struct{ Services map[string]service }
	must(t, json.Unmarshal(output(t, composeConfig(t, "FORAY_TOKEN="+token, "OPENAI_API_KEY="+modelKey)), &project))
	standIns := map[string][]string{
		"nats":   {"nats:4222", m.address("nats", 4222)},
		"redis":  {"redis:6379", m.address("redis", 6379)},
		"jaeger": {"http://jaeger:4318", w.collector},
	}
	for name, s := range project.Services {
		var names []string
		for other, pair := range standIns {
			for network := range project.Services[other].Networks {
				if _, shared := s.Networks[network]; shared {
					names = append(names, pair...)
				}
			}
		}
		if slices.Contains(workerKinds(), name) && slices.Contains(names, "redis:6379") {
			t.Errorf("%s shares a network with Redis", name)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes %d beyond loopback", name, port.Target)
			}
		}
		if name != "jaeger" {
			m.run(s.unit(t, name, w), names)
		}
	}
	address := m.address("orchestrator", project.Services["orchestrator"].Ports[0].Target)
	m.await("the API", func() error { _, err := get("http://" + address + "/readyz"); return err })
	client := w.client(address, token)
	must(t, w.submit(client, "first"))
	w.wantComplete(m, client, "first")
}
