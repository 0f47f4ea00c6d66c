package core

import (
	"github.com/streambuild/stb/core/internal/accounts"
	"github.com/streambuild/stb/core/internal/apply"
	"github.com/streambuild/stb/core/internal/audits"
	"github.com/streambuild/stb/core/internal/binding"
	"github.com/streambuild/stb/core/internal/catalog"
	"github.com/streambuild/stb/core/internal/destroy"
	"github.com/streambuild/stb/core/internal/graph"
	"github.com/streambuild/stb/core/internal/importer"
	"github.com/streambuild/stb/core/internal/ingest"
	"github.com/streambuild/stb/core/internal/lock"
	"github.com/streambuild/stb/core/internal/plan"
	"github.com/streambuild/stb/core/internal/runs"
	"github.com/streambuild/stb/core/internal/status"
	"github.com/streambuild/stb/core/internal/trial"
	"github.com/streambuild/stb/core/internal/update"
	"github.com/streambuild/stb/core/internal/verify"
)

// The inner packages' types that cross the front door. Each is documented where it is defined.
//
//nolint:revive // an alias shares the comment of its type
type (
	Plugins        = binding.Plugins
	NodeKind       = graph.Kind
	State          = catalog.State
	Request        = plan.Request
	Plan           = plan.Plan
	PlanModel      = plan.Model
	Relation       = plan.Relation
	Step           = plan.Step
	Event          = apply.Event
	Result         = apply.Result
	ModelResult    = apply.ModelResult
	AuditResult    = audits.Result
	AuditCheck     = audits.Check
	Lock           = lock.State
	Status         = status.Report
	ModelStatus    = status.Model
	SourceStatus   = status.Source
	Verification   = verify.Report
	TestReport     = trial.Report
	TestResult     = trial.Result
	TestDiff       = trial.Diff
	SourceUpdate   = update.Plan
	Import         = importer.Result
	Accounts       = accounts.Directory
	Identity       = accounts.Identity
	HeldError      = lock.HeldError
	Operation      = destroy.Operation
	StepState      = apply.StepState
	Account        = accounts.Account
	RunStatus      = runs.Status
	RunSummary     = runs.Summary
	DestroyRequest = destroy.Request
	FrozenPlan     = destroy.Plan
	FrozenRelation = destroy.Relation
	Evidence       = destroy.Evidence
	Statement      = destroy.Statement
	IngestOptions  = ingest.Options
	IngestProgress = ingest.Progress
)

// The values of those types that driving adapters tell apart.
const (
	KindManaged = graph.Managed
	KindAdopted = graph.Adopted
	KindModel   = graph.Model
	KindView    = graph.View

	StateLive       = catalog.Live
	StateMissing    = catalog.Missing
	StatePartFilled = catalog.PartFilled
	StateStalled    = catalog.Stalled
	StateForeign    = catalog.Foreign
	StateUnknown    = apply.Unknown

	ChangeNew     = plan.New
	ChangeChanged = plan.Changed

	ActionRehearse = plan.Rehearse
	ActionCreate   = plan.Create
	ActionDrop     = plan.Drop
	ActionDrain    = plan.Drain
	ActionBoundary = plan.Boundary
	ActionReplay   = plan.Replay
	ActionComplete = plan.Complete

	FrontierByTime   = plan.ByTime
	FrontierByCursor = plan.ByCursor

	EventStarted  = apply.Started
	EventAdvanced = apply.Advanced
	EventNoted    = apply.Noted
	EventEnded    = apply.Ended

	StepPending = apply.StepPending
	StepDone    = apply.StepDone
	StepFailed  = apply.StepFailed

	Succeeded   = apply.Succeeded
	AuditFailed = apply.AuditFailed
	Failed      = apply.Failed
	Interrupted = apply.Interrupted

	Exact       = apply.Exact
	AtLeastOnce = apply.AtLeastOnce

	DestroyPipelines = destroy.Pipelines
	DestroyOrphans   = destroy.Orphans
	ResetTarget      = destroy.Reset

	StatementComplete = destroy.Complete

	RunRunning   = runs.Running
	RunSucceeded = runs.Succeeded
	RunFailed    = runs.Failed
	RunDied      = runs.Died

	VerifiedEqual     = verify.Equal
	VerifiedDifferent = verify.Different

	TestPassed   = trial.Passed
	DiffBatching = trial.Batching

	AuditPassed = audits.Passed
	AuditWarned = audits.Warned
)

// The refusals of a login.
var (
	ErrUnknownCaller = accounts.ErrUnknownCaller
	ErrThrottled     = accounts.ErrThrottled
)

// SessionLife is how long a login lasts.
const SessionLife = accounts.SessionLife
