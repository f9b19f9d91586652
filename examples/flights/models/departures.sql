select
    f.date as departed_at,
    a.state,
    f.distance,
    f.delay > 15 as is_late
from {{ source('raw', 'flights') }} f
left join {{ source('raw', 'airports') }} a on a.iata = f.origin
