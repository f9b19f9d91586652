select
    departed_at::date as day,
    state,
    count(*) as flights,
    count_if(is_late) as late_flights,
    sum(distance) as miles
from {{ ref('departures') }}
group by 1, 2
