package parcels

import (
	"context"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "example.com/parcels/parcelspb"
)

type Service struct {
	pb.UnimplementedParcelsServer
	parcels sync.Map
}

func (s *Service) Send(_ context.Context, request *pb.Parcel) (*pb.Parcel, error) {
	parcel := FromProto(request)
	s.parcels.Store(parcel.ID, parcel)
	return ToProto(parcel), nil
}

func (s *Service) Track(_ context.Context, request *pb.ParcelId) (*pb.Parcel, error) {
	return answer(s.parcels.Load(request.GetId()))
}

func (s *Service) Recall(_ context.Context, request *pb.ParcelId) (*pb.Parcel, error) {
	return answer(s.parcels.LoadAndDelete(request.GetId()))
}

func answer(parcel any, isKnown bool) (*pb.Parcel, error) {
	if !isKnown {
		return nil, status.Error(codes.NotFound, "no such parcel")
	}
	return ToProto(parcel.(Parcel)), nil
}
