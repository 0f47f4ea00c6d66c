package wire

import (
	"github.com/streambuild/stb/ports/store"
	pb "github.com/streambuild/stb/schema/protocol/v1"
)

// EncodeAccount returns the message for a store.Account.
func EncodeAccount(v store.Account) *pb.Account {
	return &pb.Account{
		Name:         []byte(v.Name),
		Role:         string(v.Role),
		Active:       v.Active,
		PasswordHash: []byte(v.PasswordHash),
		CreatedAt:    EncodeTime(v.CreatedAt),
	}
}

// DecodeAccount is the inverse of EncodeAccount.
func DecodeAccount(m *pb.Account) store.Account {
	return store.Account{
		Name:         string(m.GetName()),
		Role:         store.Role(m.GetRole()),
		Active:       m.GetActive(),
		PasswordHash: string(m.GetPasswordHash()),
		CreatedAt:    DecodeTime(m.GetCreatedAt()),
	}
}

// EncodeStoreScope returns the message for a store.Scope.
func EncodeStoreScope(v store.Scope) *pb.StoreScope {
	return &pb.StoreScope{
		Project:  []byte(v.Project),
		Target:   []byte(v.Target),
		Database: []byte(v.Database),
	}
}

// DecodeStoreScope is the inverse of EncodeStoreScope.
func DecodeStoreScope(m *pb.StoreScope) store.Scope {
	return store.Scope{
		Project:  string(m.GetProject()),
		Target:   string(m.GetTarget()),
		Database: string(m.GetDatabase()),
	}
}

// EncodeStoredPlan returns the message for a store.Plan.
func EncodeStoredPlan(v store.Plan) *pb.StoredPlan {
	return &pb.StoredPlan{
		Id:         []byte(v.ID),
		Scope:      EncodeStoreScope(v.Scope),
		Account:    []byte(v.Account),
		ExpiresAt:  EncodeTime(v.ExpiresAt),
		ReviewedAt: EncodeTime(v.ReviewedAt),
		ConsumedBy: []byte(v.ConsumedBy),
		Document:   v.Document,
	}
}

// DecodeStoredPlan is the inverse of EncodeStoredPlan.
func DecodeStoredPlan(m *pb.StoredPlan) store.Plan {
	return store.Plan{
		ID:         string(m.GetId()),
		Scope:      DecodeStoreScope(m.GetScope()),
		Account:    string(m.GetAccount()),
		ExpiresAt:  DecodeTime(m.GetExpiresAt()),
		ReviewedAt: DecodeTime(m.GetReviewedAt()),
		ConsumedBy: string(m.GetConsumedBy()),
		Document:   m.GetDocument(),
	}
}

// EncodeStoredRun returns the message for a store.Run.
func EncodeStoredRun(v store.Run) *pb.StoredRun {
	return &pb.StoredRun{
		Id:        []byte(v.ID),
		Scope:     EncodeStoreScope(v.Scope),
		StartedAt: EncodeTime(v.StartedAt),
		SeenAt:    EncodeTime(v.SeenAt),
		Summary:   v.Summary,
		Evidence:  v.Evidence,
	}
}

// DecodeStoredRun is the inverse of EncodeStoredRun.
func DecodeStoredRun(m *pb.StoredRun) store.Run {
	return store.Run{
		ID:        string(m.GetId()),
		Scope:     DecodeStoreScope(m.GetScope()),
		StartedAt: DecodeTime(m.GetStartedAt()),
		SeenAt:    DecodeTime(m.GetSeenAt()),
		Summary:   m.GetSummary(),
		Evidence:  m.GetEvidence(),
	}
}

// EncodeAccountChange returns the message for a store.AccountChange.
func EncodeAccountChange(v store.AccountChange) *pb.AccountChange {
	m := &pb.AccountChange{Role: (*string)(v.Role), Active: v.Active}
	if v.PasswordHash != nil {
		m.PasswordHash = []byte(*v.PasswordHash)
	}
	return m
}

// DecodeAccountChange is the inverse of EncodeAccountChange.
func DecodeAccountChange(m *pb.AccountChange) store.AccountChange {
	if m == nil {
		return store.AccountChange{}
	}
	v := store.AccountChange{Role: (*store.Role)(m.Role), Active: m.Active}
	if m.PasswordHash != nil {
		v.PasswordHash = new(string(m.PasswordHash))
	}
	return v
}

// EncodeToken returns the message for a store.Token.
func EncodeToken(v store.Token) *pb.Token {
	return &pb.Token{Key: []byte(v.Key), Value: []byte(v.Value), ExpiresAt: EncodeTime(v.ExpiresAt)}
}

// DecodeToken is the inverse of EncodeToken.
func DecodeToken(m *pb.Token) store.Token {
	return store.Token{Key: string(m.GetKey()), Value: string(m.GetValue()), ExpiresAt: DecodeTime(m.GetExpiresAt())}
}
