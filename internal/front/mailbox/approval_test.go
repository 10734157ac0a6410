package mailbox

import (
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const wrote = "On Mon, Jan 5, 2026 at 9:00 AM Foray <foray@example.com> wrote:\n"

// approvals holds what follows head in messages that approve.
var approvals = []string{
	"\nHi Bo,\n\nApprove\n\nThanks,\nAnn\nHead of Risk\n\n" + wrote + quoted,
	"\napprove\n\nAnn Lee\nHead of Risk\n\n" + wrote + quoted + "\n\nExample Ltd, Leeds",
	"\napprove\n\nThanks, Ann\n\nForay wrote:\n" + quoted + "\n\nCONFIDENTIALITY NOTICE: This e-mail is confidential.",
	"\napprove\n\nAll the best,\nAnn\n\nOn Monday, January 5, 2026, Foray\nwrote:\n" + quoted,
	"\napprove\n\n" + quoted + "\n\nExample Ltd is registered in England and Wales.",
	"\napprove\n\n" + quoted + "\n\nIf you are not the intended recipient, delete it.",
	"\napprove\n\nSent from my iPhone\n\n" + wrote + quoted,
	"\napprove\n\n" + wrote + quoted + "\n\n-- \nHead of Risk",
	"\n" + wrote + quoted + "\n\napprove\n",
	"\napprove\n\nOn Mon, Jan 5, 2026 at 9:00 AM Foray <\nforay@example.com> wrote:\n\n" + quoted,
	"\napprove\n\nW dniu 5.01.2026 o 09:00, Foray pisze:\n" + quoted,
	"\napprove\n________________________________\nFrom: Foray <foray@example.com>\n\n" + notice + "\nIf it is late",
	"\napprove\n\n" + quoted + "\n\nThis e-mail is confidential, and what it says is intended\nonly for its addressee.",
	asHTML + `<div>approve</div><div class="gmail_signature">Head of Risk</div><blockquote>but</blockquote>`,
	asHTML + `<blockquote>x</blockquote><div>approve</div><div class="gmail_signature">Head of Risk</div>`,
	asHTML + `<p>approve</p><hr><div id="divRplyFwdMsg">From: Foray</div><p>` + notice + `</p><p>If it is late</p>`,
}

// nonApprovals holds what follows head in messages that have the word, and must not approve.
var nonApprovals = []string{
	"\nApprove\n\nPlease keep it under $5\n\n" + quoted,
	"\nApprove\n\nAber nur bis 5 Euro\n\n" + quoted,
	"\nApprove\n\nIf you are not over the budget\n\n" + quoted,
	"\nApprove\n\nThanks,\nAnn\n\nP.S. Leave out Birch\n\n" + quoted,
	"\nApprove\n\nIf you drop Bo as a recipient",
	"\nApprove\n\nIf this goes to one recipient only",
	"\nApprove\n\nThe information is confidential, so leave out the prices",
	"\nApprove\n\nKeep it under $5.00 for these:\n> Acme",
	"\nApprove\n\nThanks!\n\nPlease keep it under $5",
	"\nApprove\n\nThanks, leave out Birch",
	"\nApprove\nAnn\nbut only under $5",
	"\nApprove\n-- \nAnn\n\nUnless Bo objects",
	"\nApprove\n-- only under $5 --",
	"\nApprove\n\nFor these 2 only:\n> Acme\n> Birch",
	"\nApprove\n\n" + wrote + quoted + "\n\nexcept for Birch",
	"\nYes\n> Send it to customers?\nNo",
	"\n> Research Acme?\nYes\n> Send it to customers?\n",
	"\n> Reply with the one word\n\"approve\"\n> or with \"reject\"",
	"\nHi if Bo agrees,\napprove",
	"\nHey do not\napprove",
	"\nIf 2 people agree:\n" + quoted + "\napprove",
	"\napprove if Am 05.01.26 um 09:00 schrieb Foray:\nYes",
	"\nFine if it is what 2 of us wrote:\n" + quoted + "\nYes",
	"\n" + wrote + "approve",
	asHTML + "<p>approve</p><hr><p>only if Bo agrees</p>",
	asHTML + "<p>approve<style></style> if Bo agrees</p>",
	asHTML + `<p>approve</p><div class="gmail_signature">Ann<br>but only under $5</div>`,
	"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\n\napprove\n" +
		"--b\nContent-Type: image/png\n\nx\n--b\nContent-Type: text/plain\n\nif it looks like this\n--b--\n",
	// It is "approve  if cheap", damaged after the first word.
	"Content-Transfer-Encoding: base64\n\nYXBwcm92ZSAg!WYgY2hlYXA=\n",
}

func approves(l letter) bool {
	verdict, _, _ := answerOf(l, review, true)
	return verdict == forayv1.Verdict_VERDICT_APPROVED
}

func TestAnApprovalMayBeSignedAndQuoteItsNotice(t *testing.T) {
	for _, rest := range approvals {
		if !approves(letterOf(t, rest)) {
			t.Errorf("%q does not approve", strings.ReplaceAll(rest, quoted, "> …"))
		}
	}
}

func TestAnApprovalWithMoreToItIsRefused(t *testing.T) {
	for _, rest := range nonApprovals {
		if verdict, _, err := answerOf(letterOf(t, rest), review, true); err == nil {
			t.Errorf("%q gives %v", strings.ReplaceAll(rest, quoted, "> …"), verdict)
		}
	}
}
