//go:build linux

package deploy_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.yaml.in/yaml/v4"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/testenv"
)

type (
	tree   = map[string]any
	labels = map[string]string
)

// object is a manifest, whole and with the fields that the tests read.
type object struct {
	whole            tree
	APIVersion, Kind string
	Metadata         struct{ Name, Namespace string }
	Data, StringData map[string]string
	Spec             struct {
		Replicas               *int
		ServiceName, ClusterIP string
		Selector               tree
		Ports                  []struct{ Port int }
		Template               struct {
			Metadata struct{ Labels labels }
			Spec     podSpec
		}
		ScaleTargetRef struct{ Name string }
		Triggers       []struct{ Metadata map[string]string }
		policy
	}
}

type podSpec struct {
	TerminationGracePeriodSeconds int
	Containers                    []container
	Volumes                       []struct {
		Name      string
		ConfigMap *struct{ Name string }
		Secret    *struct{ SecretName string }
	}
}

type container struct {
	Image         string
	Command, Args []string
	Env           []variable
	EnvFrom       []struct{ SecretRef keyRef }
	VolumeMounts  []struct{ Name, MountPath string }
	Ports         []struct {
		Name          string
		ContainerPort int
	}
	Resources                                   struct{ Limits, Requests map[string]string }
	SecurityContext                             struct{ ReadOnlyRootFilesystem bool }
	StartupProbe, ReadinessProbe, LivenessProbe *probe
}

type variable struct {
	Name, Value string
	ValueFrom   struct {
		SecretKeyRef, ConfigMapKeyRef *keyRef
		FieldRef                      struct{ FieldPath string }
		ResourceFieldRef              struct{ Resource string }
	}
}

type keyRef struct {
	Name, Key string
	Optional  bool
}

type probe struct{ HTTPGet, TCPSocket *struct{ Path, Port string } }

type objects []object

func parse(t *testing.T, text []byte) (all objects) {
	t.Helper()
	for d := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var o object
		err := d.Decode(&o.whole)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		data, err := json.Marshal(o.whole)
		must(t, err)
		must(t, json.Unmarshal(data, &o))
		all = append(all, o)
	}
}

func render(t *testing.T, dir string) objects {
	t.Helper()
	return parse(t, output(t, exec.Command(testenv.Program(t, "kustomize"), "build", dir)))
}

func eachOverlay(t *testing.T, test func(t *testing.T, name string, all objects)) {
	dirs, _ := filepath.Glob("k8s/overlays/*")
	if len(dirs) == 0 {
		t.Fatal("there is no overlay")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, filepath.Base(dir), render(t, dir)) })
	}
}

func (all objects) of(kinds ...string) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o object) bool { return !slices.Contains(kinds, o.Kind) })
}

// find returns the zero object if there is none.
func (all objects) find(kind, name string) object {
	for _, o := range all.of(kind) {
		if o.Metadata.Name == name {
			return o
		}
	}
	return object{}
}

func (o object) container() container { return o.Spec.Template.Spec.Containers[0] }

func workerKinds() []string { return node.Config{}.Specialists() }

func TestWorkloads(t *testing.T) {
	t.Parallel()
	eachOverlay(t, func(t *testing.T, _ string, all objects) {
		if len(all.of("Secret")) > 0 {
			t.Error("the overlay brings a Secret")
		}
		for _, o := range all.of("Deployment", "StatefulSet") {
			c := o.container()
			if !c.SecurityContext.ReadOnlyRootFilesystem || c.ReadinessProbe == nil || c.LivenessProbe == nil ||
				c.Resources.Requests["cpu"] == "" || c.Resources.Limits["memory"] == "" {
				t.Errorf("%s lacks a read-only root, a probe or resources", o.Metadata.Name)
			}
		}
		for _, role := range append(workerKinds(), "orchestrator") {
			o := all.find("Deployment", role)
			if o.Kind == "" || all.find("PodDisruptionBudget", role).Kind == "" {
				t.Fatalf("%s lacks a Deployment or a disruption budget", role)
			}
			c, secrets := o.container(), []string{}
			var drain time.Duration
			for _, v := range c.Env {
				if ref := v.ValueFrom.SecretKeyRef; ref != nil {
					secrets = append(secrets, ref.Name+"/"+ref.Key)
				} else if v.Name == "FORAY_DRAIN" {
					drain, _ = time.ParseDuration(v.Value)
				}
			}
			grace := time.Duration(o.Spec.Template.Spec.TerminationGracePeriodSeconds) * time.Second
			if drain == 0 || grace <= drain {
				t.Errorf("%s drains for %s, and is killed after %s", role, drain, grace)
			}
			for _, from := range c.EnvFrom {
				secrets = append(secrets, from.SecretRef.Name)
			}
			for _, v := range o.Spec.Template.Spec.Volumes {
				if v.Secret != nil {
					secrets = append(secrets, v.Secret.SecretName)
				}
			}
			own := map[string][]string{
				"search":       {"foray-search-keys"},
				"orchestrator": {"foray-api", "foray-destination-keys", "foray-redis/password", "foray-redis/url"},
			}
			allowed := append(own[role], "foray-nats/"+role, "foray-nats/url", "foray-model-keys")
			for _, secret := range secrets {
				if !slices.Contains(allowed, secret) {
					t.Errorf("%s is given %s", role, secret)
				}
			}
		}
	})
}

func TestScalersMatchTheirWorkers(t *testing.T) {
	t.Parallel()
	all := render(t, "k8s/overlays/keda")
	for _, kind := range workerKinds() {
		scaler, worker := all.find("ScaledObject", kind), all.find("Deployment", kind)
		if scaler.Spec.ScaleTargetRef.Name != kind || worker.Spec.Replicas != nil {
			t.Fatalf("KEDA alone must set the replicas of %s", kind)
		}
		trigger := scaler.Spec.Triggers[0].Metadata
		if !slices.Contains(worker.container().Args, "--slots="+trigger["lagThreshold"]) {
			t.Errorf("the threshold of %s is not its number of slots", kind)
		}
	}
}

func TestBundledNATSIsTheDocumentedOne(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"k8s/overlays/bundled/nats.yaml", "compose/compose.yaml"} {
		if image := "nats:" + server.VERSION + "-alpine"; !strings.Contains(read(t, file), image) {
			t.Errorf("%s does not use %s, the version that the tests run", file, image)
		}
	}
	users := regexp.MustCompile(`(?s)\{ user: (\w+).*?\} \}`)
	documented := map[string]string{}
	for _, m := range users.FindAllStringSubmatch(read(t, "../docs/operator/nats.md"), -1) {
		documented[m[1]] = m[0]
	}
	want := []string{documented["orchestrator"]}
	for _, kind := range workerKinds() {
		want = append(
			want,
			strings.NewReplacer("search", kind, "SEARCH", strings.ToUpper(kind)).Replace(documented["search"]),
		)
	}
	if got := users.FindAllString(read(t, "k8s/overlays/bundled/nats-users.conf"), -1); !slices.Equal(got, want) {
		t.Errorf("by docs/operator/nats.md, the users in nats-users.conf must be:\n    %s", strings.Join(want, "\n    "))
	}
}
