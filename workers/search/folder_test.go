package search_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
)

// folderOf writes files into a folder named acme.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "acme")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func inFolder(dir string, questions ...string) *forayv1.Brief {
	return briefFor(&forayv1.Subject{Name: "Acme", Folder: dir}, questions...)
}

// pdfOf makes a PDF with a page for each content stream. A page may draw the image /Im.
func pdfOf(contents ...string) string {
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		"<</Type/XObject/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1>>" +
			"\nstream\nx\nendstream",
	}
	kids := ""
	for _, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>"+
				"/XObject<</Im 4 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(contents))
	file := "%PDF-1.4\n"
	table := "0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", file,
		len(objects)+1, table, len(file))
}

func TestPDFIsCitedByPageAndAScanIsNamed(t *testing.T) {
	t.Parallel()
	terms := pdfOf("", "", "BT /F 12 Tf 72 700 Td ("+refundAnswer+") Tj ET")
	scan := pdfOf("612 0 0 792 0 0 cm /Im Do")
	w := newWeb(t, map[string]string{
		"acme.example/": html("Acme", "Welcome.", "/terms.pdf Terms"), "acme.example/terms.pdf": terms,
	})
	b := newBench(t, w.config, workers.Roles{})
	for _, brief := range []*forayv1.Brief{
		acme(refundQuestion), inFolder(folderOf(t, map[string]string{"terms.pdf": terms}), refundQuestion),
	} {
		if e := b.search(brief).want(t, 0, refundAnswer); e.Page != 3 {
			t.Errorf("cited page %d of %s", e.Page, e.Url)
		}
	}
	o := b.search(inFolder(folderOf(t, map[string]string{"scan.pdf": scan}), refundQuestion))
	if !strings.Contains(o.Blocked, "is a scan") {
		t.Errorf("got %v", o.Dossier)
	}
}

func TestFolderIsOneCallAndOnlyCitedPagesAreStoredMasked(t *testing.T) {
	t.Parallel()
	const idle = "Gardening remarks."
	dir := folderOf(t, map[string]string{
		"terms.md": refundAnswer + " Use password=hunter2hunter2 there.", "log.txt": "The audit log is kept a year.",
		"idle.txt": idle, "long.txt": filler, // a short folder is stored whole
	})
	b := newBench(t, search.Config{}, workers.Roles{})
	o := b.search(inFolder(dir, refundQuestion, "Is there an audit log?"))
	o.want(t, 1, "a year")
	e := o.want(t, 0, refundAnswer)
	if stored, _ := b.Bus.Blob(t.Context(), e.Sha256); strings.Contains(string(stored), "hunter2") ||
		o.toolCalls() != 1 || o.PagesRead != 4 || e.Party != forayv1.Party_PARTY_VENDOR {
		t.Errorf("stored %q; %d calls; %v", stored, o.toolCalls(), o.Dossier)
	}
	if _, err := b.Bus.Blob(t.Context(), fmt.Sprintf("%x", sha256.Sum256([]byte(idle)))); err == nil {
		t.Error("a page that no passage came from was stored")
	}
}

func TestSharedFolder(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{
		"acme-notes.txt": "The refund policy is kind.",
		"birch.txt":      "The refund policy is harsh.",

		"all.md": "# Vendors\n\n## Cedar\n\nThe refund policy is slow.\n\n## Others\n\nAcme honours its refund policy.",
	})
	b := newBench(t, search.Config{}, workers.Roles{})
	brief := briefFor(&forayv1.Subject{Name: "Acme"}, refundQuestion)
	brief.Sources = []string{dir}
	o := b.search(brief)
	o.want(t, 0, "kind")
	if o.want(t, 0, "honours").Party != forayv1.Party_PARTY_THIRD_PARTY || o.with(0, "harsh") != nil ||
		o.with(0, "slow") != nil {
		t.Errorf("got %q", o.quotes(0))
	}
	brief.Subject = nil
	b.search(brief).want(t, 0, "harsh")
}

func TestFoldersAreConfined(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"terms.txt": refundAnswer})
	for _, cfg := range []search.Config{{ConfineFolders: true}, {ConfineFolders: true, Roots: []string{t.TempDir()}}} {
		o := newBench(t, cfg, workers.Roles{}).search(inFolder(dir, refundQuestion))
		if !strings.Contains(o.Blocked, "may read") || o.PagesRead > 0 {
			t.Errorf("roots %v: got %v", cfg.Roots, o.Dossier)
		}
	}
	b := newBench(t, search.Config{ConfineFolders: true, Roots: []string{dir}}, workers.Roles{})
	b.search(inFolder(dir, refundQuestion)).want(t, 0, refundAnswer)
}

func TestEmbeddingsAreUsedAndMayFail(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", refundAnswer)})
	server := llmtest.New(t, func(llmtest.Request) llmtest.Response { return llmtest.Response{} })
	for _, brief := range []*forayv1.Brief{
		acme(refundQuestion), inFolder(folderOf(t, map[string]string{"terms.txt": refundAnswer}), refundQuestion),
	} {
		b := newBench(t, w.config, workers.Roles{Embedding: modelAt(server)})
		before := server.Bill().Calls
		o := b.run(&forayv1.Task{Brief: brief, Brakes: &forayv1.Brakes{Tokens: 1}})
		o.want(t, 0, refundAnswer)
		if !strings.Contains(o.notices(), "words alone") || server.Bill().Calls != before {
			t.Errorf("with no tokens to spend: notices %q", o.notices())
		}
		o = b.search(brief)
		o.want(t, 0, refundAnswer)
		if o.notices() != "" || server.Bill().Calls == before {
			t.Errorf("notices %q after %d embedding calls", o.notices(), server.Bill().Calls-before)
		}
	}
}

func TestWhatTheAgentFindsInAFolderOutlastsAFailedEmbedding(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string]string{"login.txt": loginAnswer, "long.txt": filler})
	_, roles := rounds(t, []llm.Call{pagesCall(1, "SAML provider")})
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the input is not valid", http.StatusBadRequest)
	}))
	t.Cleanup(broken.Close)
	roles.Embedding = workers.Model{Name: "openai/broken", BaseURL: broken.URL, Price: &workers.Price{Input: 1}}
	o := newBench(t, search.Config{}, roles).search(inFolder(dir, loginQuestion))
	o.want(t, 0, loginAnswer)
	if !strings.Contains(o.notices(), "words alone") {
		t.Errorf("the notices are %q", o.notices())
	}
}
